//! A hundred million paths in bounded memory. This is a program of its own, so that its peak
//! resident size, the driver's included, is this test's alone.

use pathsum::{Backend, Model, Sampler};

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads the peak memory from /proc")]
fn a_hundred_million_paths_fit_in_256_megabytes() {
    let model = Model::new(|[x], [u], _| [x + u]).terminal(|[x]| 0.5 * x * x);
    for backend in [
        Backend::Reference,
        Backend::Cpu,
        #[cfg(feature = "gpu")]
        Backend::Gpu,
    ] {
        let mut sampler =
            Sampler::builder(&model).noise(1.0).dt(1.0).steps(2).backend(backend).build().unwrap();
        let e = sampler.estimate(&[1.0], 100_000_000).unwrap();
        assert_eq!(e.samples, 100_000_000);
        assert!((e.log_z - (-0.5 * 3f64.ln() - 1.0 / 6.0)).abs() < 4.0 * e.log_z_error, "{e:?}");
        assert!((e.control[0] + 1.0 / 3.0).abs() < 4.0 * e.control_error[0], "{e:?}");

        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let megabytes = line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024e-6;
        println!("{}: peak {megabytes:.0} MB", sampler.backend());
        assert!(megabytes < 256.0);
    }
}
