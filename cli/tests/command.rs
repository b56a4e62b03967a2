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
    let rows = Shell::new().rows("check --json");
    assert!(rows.iter().all(|row| row["passed"] == true), "{rows:?}");
    assert!(["gpu", "cpu"].iter().all(|backend| rows.iter().any(|row| row["backend"] == *backend)));
}

#[test]
fn with_no_adapter_auto_uses_the_cpu_and_gpu_says_why_not() {
    let shell = Shell { hides_adapters: true, ..Shell::new() };
    assert!(shell.text("run").contains("back end: cpu"));
    assert!(shell.text("check").contains("no adapter"));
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
fn bad_arguments_name_their_cause() {
    let shell = Shell::new();
    shell.assert_fails("run pole", "cartpole");
    shell.assert_fails("run --backend cuda", "no back end named \"cuda\"");
    shell.assert_fails("run --adapter nonesuch", "no adapter matches");
    shell.assert_fails("run --level mmx", "no level");
    shell.assert_fails("run --threads 0", "threads");
    shell.assert_fails("run --plot a.pdf", ".png or .svg");
    shell.assert_fails("run --plot missing/a.png", "missing/a.png");
    shell.assert_fails("run --trace missing/a.csv", "missing/a.csv");
    shell.assert_fails("bench --backend cpu --samples 0", "samples");
    shell.assert_fails("bench --seconds nan", "--seconds");
    shell.assert_fails("report missing.jsonl", "missing.jsonl");
}
