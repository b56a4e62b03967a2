//! The command, run as a user runs it.

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

struct Shell {
    folder: TempDir,
    hides_adapters: bool,
}

impl Shell {
    fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), hides_adapters: false }
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pathsum"));
        // This interface is not compiled in, so it has no adapters on any system.
        command.envs(self.hides_adapters.then_some(("WGPU_BACKEND", "noop")));
        command.args(arguments.split_whitespace()).current_dir(&self.folder).output().unwrap()
    }

    fn text(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success(),
            "{arguments}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn rows(&self, arguments: &str) -> Vec<Value> {
        self.text(arguments).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn assert_fails(&self, arguments: &str, words: &str) {
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && !message.contains("panicked"),
            "{arguments}: {message}"
        );
        assert!(message.contains(words), "{message:?} does not say {words:?}");
    }

    fn read(&self, file: &str) -> Vec<u8> {
        std::fs::read(self.folder.path().join(file)).unwrap()
    }

    fn write(&self, file: &str, text: &str) {
        std::fs::write(self.folder.path().join(file), text).unwrap();
    }
}

#[test]
fn with_no_arguments_it_swings_up_the_cart_pole() {
    let shell = Shell::new();
    let text = shell.text("");
    assert!(
        ["solved from", "back end: ", "time per cycle: "].iter().all(|words| text.contains(words)),
        "{text}"
    );
    assert!(shell.read("cartpole.png").starts_with(b"\x89PNG"));
}

#[test]
fn a_run_on_the_gpu_writes_its_plot_and_its_trace() {
    let shell = Shell::new();
    let outcome = &shell
        .rows("run CartPole --backend GPU --adapter 0 --seed 3 --plot a.SVG --trace a.csv --json")
        [0];
    assert!(outcome["finished"] == true && outcome["backend"].as_str().unwrap().starts_with("gpu"));
    assert!(shell.read("a.SVG").starts_with(b"<svg"));
    let trace = String::from_utf8(shell.read("a.csv")).unwrap();
    assert!(trace.starts_with("t,position,angle,speed,spin,force\n0.0,0.0,0.0,0.0,0.0,"));
    assert_eq!(trace.lines().count(), 401);
}

#[test]
fn check_passes_every_adapter_and_vector_level() {
    let shell = Shell::new();
    let rows = shell.rows("check --json");
    let in_use = rows.iter().find(|row| row["in_use"] == true).unwrap()["name"].as_str().unwrap();
    assert!(
        shell.text("run --backend cpu --threads 3").contains(&format!("({in_use}, 3 threads)"))
    );
    assert!(rows.iter().all(|row| row["passed"] == true), "{rows:?}");
    assert!(["gpu", "cpu"].iter().all(|backend| rows.iter().any(|row| row["backend"] == *backend)));
}

#[test]
fn with_no_adapter_auto_uses_the_cpu_and_gpu_says_why_not() {
    let shell = Shell { hides_adapters: true, ..Shell::new() };
    assert!(shell.text("run").contains("back end: cpu"));
    let checked = shell.text("check");
    assert!(checked.contains("no adapter") && checked.matches("(in use)").count() == 1);
    shell.assert_fails("run --backend gpu", "no usable GPU adapter");
}

#[test]
fn bench_rows_become_a_table_beside_a_peer() {
    let shell = Shell::new();
    let rows = shell.rows("bench --workloads cartpole --samples 64 300 --seconds 0 --json");
    let devices: Vec<_> = rows.iter().map(|row| row["device"].as_str().unwrap()).collect();
    assert_eq!(devices, ["gpu", "gpu", "cpu", "cpu", "reference", "reference"]);

    let mut peer = rows[2].clone();
    peer["system"] = "jax".into();
    peer["microseconds"] = (12.0 * rows[2]["microseconds"].as_f64().unwrap()).into();
    let lines = |peer: &Value| {
        rows.iter().chain([peer]).map(|row| format!("{row}\r\n\n")).collect::<String>()
    };
    shell.write("rows.jsonl", &lines(&peer));
    assert!(shell.text("report rows.jsonl --plot rates.png").contains("**12.0×**"));
    assert!(shell.read("rates.png").starts_with(b"\x89PNG"));

    peer["log_z"] = 1.0.into();
    shell.write("rows.jsonl", &lines(&peer));
    shell.assert_fails("report rows.jsonl", "line 13 of rows.jsonl: log Z is 1");
}

#[test]
fn navigate_and_race_run_on_their_built_in_courses() {
    let shell = Shell::new();
    for task in ["navigate", "race"] {
        let outcome = &shell.rows(&format!("run {task} --trace t.csv --json"))[0];
        assert!(outcome["finished"] == true && outcome["contacts"] == 0, "{outcome}");
        assert!(outcome["seconds"].as_f64() > Some(10.0) && outcome["cycle_microseconds"].is_f64());
        assert!(shell.read("t.csv").starts_with(b"t,x,y,yaw,"));
        assert!(shell.read(&format!("{task}.png")).starts_with(b"\x89PNG"));
    }
}

#[test]
fn navigate_and_race_take_files_and_name_what_is_wrong_with_them() {
    let shell = Shell::new();
    let yaml = "image: race.png\nresolution: 0.1\norigin: [-3, -1, 0]\nnegate: 0\n\
                occupied_thresh: 0.65\nfree_thresh: 0.2";
    shell.write("m.yaml", yaml);
    let navigate = |trip: &str| format!("run navigate --map m.yaml {trip} --plot a.svg --json");
    shell.assert_fails(&navigate("--start -2,0,0 --goal 0,0"), "cannot read its image race.png");
    let row = [("1 ", 40), ("0 ", 10), ("1 ", 10)].map(|(grey, count)| grey.repeat(count)).concat();
    shell.write("race.png", &format!("P2 60 20 1 {}", row.repeat(20)));
    assert!(shell.rows(&navigate("--start -2,0,0 --goal -0.5,0"))[0]["finished"] == true);
    shell.assert_fails(
        &navigate("--start 1.5,0,0 --goal 0,0"),
        "the start at (1.5, 0) is inside a wall",
    );
    shell.assert_fails(
        &navigate("--start -2,0,0 --goal 2.5,0.5"),
        "the goal at (2.5, 0.5) is unreachable",
    );
    shell.assert_fails(&navigate("--start -2,0 --goal 0,0"), "3 numbers");
    shell.assert_fails(&navigate("--start -2,0,0"), "needs --goal");

    shell.write("l.csv", "X;Y\n-2;0\n0,2;0\n");
    assert!(
        shell.text("run race --line l.csv --map m.yaml --plot a.png").contains(": finished in")
    );
    shell.assert_fails("run race --line l.csv --map m.yaml", "race.png is an input");
    shell.assert_fails("run race --line l.csv --trace ./l.csv", "l.csv is an input");
    shell.assert_fails("run race --laps 0", "the number of laps");
    shell.assert_fails("run cartpole --laps 2", "--laps is for race");
    shell.write("l.csv", "x,y\n0,0\n1,?\n");
    shell.assert_fails("run race --line l.csv", "l.csv: line 3: y is");

    shell.write("l.csv", "0,0,0,3.6\n1,0,2,3.6\n2,0,4,3.6\n3,0,6,3.6\n");
    let race = |options: &str| format!("run race --line l.csv --plot a.png --json {options}");
    shell.assert_fails(&race("--columns t,x,y"), "no use for the column \"t\"");
    shell.assert_fails(&race("--open --closed"), "cannot be used with");
    shell.assert_fails("run race --speed-unit mph", "--line");
    let outcome = &shell.rows(&race("--columns _,x,y,speed --speed-unit km/h --open"))[0];
    assert!(outcome["finished"] == true && outcome["seconds"].as_f64() > Some(5.0), "{outcome}");
}

#[test]
fn a_saved_model_runs_as_its_own_plant() {
    let (shell, model) = (Shell::new(), pathsum::tasks::pendulum());
    let builder = pathsum::Controller::builder(&model).dt(0.05).horizon(20).bounds([-2.0..=2.0]);
    let saved = pathsum::SavedModel::from(&builder.delays([0.1]).seed(5).build().unwrap());
    saved.save(shell.folder.path().join("p.pathsum")).unwrap();
    let outcome =
        &shell.rows("run --model p.pathsum --start 3.1,0 --cycles 200 --trace t.csv --json")[0];
    assert!(outcome["seed"] == 5 && outcome["seconds"] == 10.0, "{outcome}");
    let trace = String::from_utf8(shell.read("t.csv")).unwrap();
    let angle: f64 = trace.lines().last().unwrap().split(',').nth(1).unwrap().parse().unwrap();
    assert!(trace.starts_with("t,x0,x1,u0\n") && angle.cos() > 0.99, "{angle}");
    assert!(shell.read("model.png").starts_with(b"\x89PNG"));

    shell.assert_fails("run --model p.pathsum --start 1", "must have 2 entries");
    shell.assert_fails("run --model p.pathsum --cycles 1000001", "from 1 to 1000000");
    shell.assert_fails("run --model t.csv", "t.csv: this is not a saved pathsum model");
    shell.assert_fails("run race --model p.pathsum", "cannot be used with");
    pathsum::SavedModel::from(&saved.system).save(shell.folder.path().join("p.pathsum")).unwrap();
    shell.assert_fails("run --model p.pathsum", "without a controller's settings");
}

#[test]
fn the_plant_of_a_saved_model_is_as_late_as_its_controller_expects() {
    let (shell, model) = (Shell::new(), pathsum::tasks::pendulum());
    let builder = pathsum::Controller::builder(&model).dt(0.05).horizon(20).bounds([0.5..=2.0]);
    let mut controller = builder.delays([0.065]).backend(pathsum::Backend::Cpu).build().unwrap();
    controller.save(shell.folder.path().join("p.pathsum")).unwrap();
    shell.text("run --model p.pathsum --backend cpu --start 3,0 --cycles 8 --trace t.csv");
    let mut expected = vec![3.0, 0.0];
    for line in String::from_utf8(shell.read("t.csv")).unwrap().lines().skip(1) {
        let row: Vec<f64> = line.split(',').map(|number| number.parse().unwrap()).collect();
        assert!((row[2] - expected[1]).abs() < 1e-9, "{row:?} is not at {expected:?}");
        expected.clone_from(&controller.step(&row[1..3]).unwrap().path[1]);
    }
}

#[test]
fn a_state_at_the_edge_of_f64_is_still_plotted() {
    let (shell, model) = (Shell::new(), pathsum::Model::new(|[x], [_], _t| [-x]));
    let controller = pathsum::Controller::builder(&model).dt(1.0).horizon(2).noise(1.0).build();
    let saved = pathsum::SavedModel::from(&controller.unwrap());
    saved.save(shell.folder.path().join("p.pathsum")).unwrap();
    shell.text("run --model p.pathsum --start 1.7e308 --cycles 4");
    assert!(shell.read("model.png").starts_with(b"\x89PNG"));
}

#[test]
fn bad_arguments_name_their_cause() {
    let shell = Shell::new();
    shell.assert_fails("run pole", "cartpole");
    shell.assert_fails("run --backend cuda", "no back end named \"cuda\"");
    shell.assert_fails("run --adapter nonesuch", "no adapter matches");
    shell.assert_fails("run --level mmx", "no level");
    shell.assert_fails("run --threads 0", "threads");
    shell.assert_fails("run --threads 1025", "above the limit");
    shell.assert_fails("run --backend cpu --adapter 0", "--adapter is for the gpu");
    shell.assert_fails("bench --backend reference --threads 1", "are for the cpu");
    shell.assert_fails("bench --backend cpu --samples 4000000001", "above the limit");
    shell.assert_fails("run --plot a.png --trace a.png", "the same file");
    shell.assert_fails("run --plot a.pdf", ".png or .svg");
    shell.assert_fails("run --plot missing/a.png", "missing/a.png");
    shell.assert_fails("run --trace missing/a.csv", "missing/a.csv");
    shell.assert_fails("bench --backend cpu --samples 0", "samples");
    shell.assert_fails("bench --seconds nan", "--seconds");
    shell.assert_fails("report missing.jsonl", "missing.jsonl");
    shell.write("long.jsonl", &"\n".repeat(1 << 22));
    shell.assert_fails("report long.jsonl", "above the limit");
}
