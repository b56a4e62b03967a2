//! Running a navigation or a race, and drawing it.

use std::path::Path;

use anyhow::Result;
use indicatif::ProgressBar;
use pathsum::tasks::{Drive, Navigation};
use pathsum::world::Footprint;
use pathsum_plot::Panel;

use super::outcome::Outcome;

/// A picture shows between half this many fans and this many.
const FANS: usize = 16;
const PATHS_IN_A_FAN: usize = 150;

type Line = Vec<[f64; 2]>;

/// The paths that one cycle sampled.
struct Fan {
    time: f64,
    pose: [f64; 3],
    paths: Vec<Line>,
}

impl Fan {
    fn of(drive: &mut Drive, time: f64, pose: [f64; 3]) -> Result<Self> {
        let live = drive
            .controller()
            .fan(PATHS_IN_A_FAN)?
            .into_iter()
            .filter(|path| path.score.is_finite());
        let paths = live.map(|path| path.states.iter().map(|x| [x[0], x[1]]).collect());
        Ok(Self { time, pose, paths: paths.collect() })
    }

    /// The mean of the paths' ends.
    fn end(&self) -> [f64; 2] {
        let ends = || self.paths.iter().filter_map(|path| path.last());
        let away = |i: usize| ends().map(|end| end[i] - self.pose[i]).sum::<f64>();
        [0, 1].map(|i| self.pose[i] + away(i) / self.paths.len().max(1) as f64)
    }

    /// How far the paths bend to one side, which makes a cycle worth a closer look.
    fn bend(&self) -> f64 {
        let ([x, y, yaw], end) = (self.pose, self.end());
        ((end[1] - y) * yaw.cos() - (end[0] - x) * yaw.sin()).abs()
    }
}

pub fn run(mut drive: Drive, plot: &Path) -> Result<Outcome> {
    let title = if drive.track().is_some() { "A race" } else { "Navigation" };
    let mut outcome = Outcome::new(title, drive.readings().map(|(name, _)| name));
    let (mut fans, mut cycles_between_fans) = (vec![], 16);
    let spinner = ProgressBar::new_spinner();
    for cycle in 0.. {
        let (time, pose) = (drive.time(), drive.pose());
        let mut row: Vec<_> = [time].into_iter().chain(drive.readings().map(|(_, x)| x)).collect();
        let controls = row.len() - 2;
        if cycle > 0 && drive.is_over() {
            outcome.rows.push(row);
            break;
        }
        let (status, duration) = drive.cycle()?;
        row.splice(controls.., drive.readings().skip(controls - 1).map(|(_, command)| command));
        outcome.rows.push(row);
        outcome.timings.add(duration);
        outcome.infeasible += usize::from(!status.is_feasible());

        if cycle % cycles_between_fans == 0 {
            fans.push(Fan::of(&mut drive, time, pose)?);
        }
        if fans.len() > FANS {
            (fans, cycles_between_fans) =
                (fans.into_iter().step_by(2).collect(), 2 * cycles_between_fans);
        }
        spinner.set_message(format!("{time:.0} s driven"));
    }
    spinner.finish_and_clear();

    let (seconds, contacts) = (drive.time(), drive.contacts().len());
    let ending = if drive.is_finished() { "finished in" } else { "not finished after" };
    outcome.verdict = format!("{ending} {seconds:.2} s, with {contacts} contacts");
    if !drive.is_finished() {
        outcome.verdict += &format!(", at {:.2?}", &drive.pose()[..2]);
    }
    if drive.track().is_some() {
        let laps: Vec<_> = drive.laps().iter().map(|lap| (lap * 1e3).round() / 1e3).collect();
        outcome.verdict += &format!("; lap times {laps:.2?}");
        outcome.details.insert("lap_seconds".into(), laps.into());
    }
    let driven = outcome.rows.iter().map(|row| [row[1], row[2]]).collect();
    draw(&drive, &driven, &fans, &format!("{title}: {ending} {seconds:.1} s"), plot)?;
    let backend = drive.controller().backend().into();
    let finished_at = drive.is_finished().then_some(seconds);
    Ok(Outcome {
        backend,
        seed: drive.controller().settings().seed,
        finished_at,
        seconds,
        contacts,
        ..outcome
    })
}

fn pairs(line: &[[f64; 2]]) -> impl Iterator<Item = (f64, f64)> {
    line.iter().map(|&[x, y]| (x, y))
}

fn draw(drive: &Drive, driven: &Line, fans: &[Fan], title: &str, file: &Path) -> Result<()> {
    let goal = Footprint::circle(Navigation::TOLERANCE)?;
    let goal = drive.goal().map(|[x, y]| goal.outline([x, y, 0.0]));
    let scene = |name: &str, fans: &[Fan]| {
        let mut panel = Panel::new(name, "x (m)", "y (m)").to_scale();
        match (drive.walls().cloned(), drive.track()) {
            (Some(walls), _) => panel = panel.backdrop(move |point| walls.value(point)),
            (_, Some(track)) if track.has_widths() => {
                panel = track.edges().iter().fold(panel, |panel, edge| panel.edge(pairs(edge)));
            }
            _ => {}
        }
        for path in fans.iter().flat_map(|fan| &fan.paths) {
            panel = panel.path("sampled", pairs(path));
        }
        panel = panel.line("driven", pairs(driven));
        if let Some(track) = drive.track() {
            panel = panel.thread("line", pairs(&track.points().collect::<Line>()));
        }
        if !drive.contacts().is_empty() {
            panel = panel.estimates("contact", drive.contacts().iter().map(|&[x, y]| (x, y, 0.0)));
        }
        panel = goal.iter().fold(panel, |panel, goal| panel.line("goal", pairs(goal)));
        fans.iter()
            .fold(panel, |panel, fan| panel.outline(pairs(&drive.footprint().outline(fan.pose))))
    };

    let mut panels = vec![scene("The whole run", fans)];
    if let Some(fan) = fans.iter().max_by(|a, b| a.bend().total_cmp(&b.bend())) {
        let ([x, y, _], end) = (fan.pose, fan.end());
        let centre = [x.midpoint(end[0]), y.midpoint(end[1])];
        let reach = (end[0] - x).hypot(end[1] - y);
        let close = scene(&format!("The cycle at {:.1} s", fan.time), std::slice::from_ref(fan));
        panels.push(close.focus(centre, 0.55 * reach + 0.6));
    }
    pathsum_plot::save_sized(file, title, 2, [720, 560], &panels)
}
