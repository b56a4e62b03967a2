//! Runs a model from a file, whichever language saved it, and prints its first control for 50
//! cycles: `saved_model [FILE [BACKEND]]`. Without a file, it first saves a pendulum.

use pathsum::tasks::pendulum;
use pathsum::{Controller, SavedModel};

fn main() -> anyhow::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let file = match arguments.next() {
        Some(file) => file.into(),
        None => {
            let file = std::env::current_exe()?.with_extension("pathsum");
            let builder = Controller::builder(&pendulum()).dt(0.05).horizon(20);
            builder.bounds([-2.0..=2.0]).build()?.save(&file)?;
            file
        }
    };
    let mut saved = SavedModel::load(file)?;
    if let Some(settings) = &mut saved.controller {
        settings.seed = 7;
    }
    let mut controller =
        saved.controller(arguments.next().as_deref().unwrap_or("auto").parse()?)?;
    let mut state = vec![0.0; saved.system.states];
    for _ in 0..50 {
        let command = controller.step(&state)?;
        println!("{:e}", command.control[0]);
        state.clone_from(&command.path[1]);
    }
    Ok(())
}
