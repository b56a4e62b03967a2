//! A track's CSV. Whatever loads must give finite tables, also when smoothed and slowed.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pathsum::dynamic::Function;
use pathsum::world::{SpeedLimits, Track};
use pathsum_fuzz::{sow, write};

const SEEDS: [&str; 10] = [
    "0,0\n4,0\n4,4\n0,4\n",
    "1e9 0\n1e9 1\n1e9 1.000002\n1e9 0\n",
    "# x_m, y_m, w_tr_right_m, w_tr_left_m\n0, 0, 1, 1\n9, 0, 1, 2\n9, 5, 0, 1\n0, 0, 1, 1\n",
    "# s_m; x_m; y_m; vx_mps\r\n0;7e5;5e6;0\r\n1;700001,5;5e6;8\r\n2;700003;5000001;1e9\r\n",
    "\u{feff}Our track,2027\n\nSpeed (m/s),Note,Y [m],X [m]\n1,\"a, b\",0,\"0,5\"\n2,,−1,3\n#N/A,,1,1\n",
    "0,0\n3,0\n1,0\n2,0\n",
    "t,x,y,v\ns,mm,mm,km/h\n0,0,0,-0.1\n1,900,0,3\n2,900,900,3\n",
    "0,0,0,1\n1,1,0,1\n2,1,1,1\n3,0,1,1\n4,0,0,1\n5,1,0,1\n6,1,1,1\n",
    "# lat|lon\n48.1|11.5\n",
    "x\ty\tvx\tvy\n2\t0\t0\t1\n1\t2\t0\t1\n-1\t2\t0\t1\n-2\t0\t0\t1\n-1\t-2\t0\t1\n1\t-2\t0\t1\n2\t0.1\t0\t1\n",
];
const LIMITS: SpeedLimits =
    SpeedLimits { speed: 8.0, cornering: 4.0, accelerating: 2.0, braking: 4.0 };

fuzz_target!(init: sow("track", SEEDS), |bytes: &[u8]| {
    if let Ok(track) = Track::load("line", write("line.csv", bytes)) {
        check(&track);
        if let Ok(smooth) = track.smoothed(0.6) {
            check(&smooth.limit_speeds(LIMITS).unwrap());
        }
    }
});

fn check(track: &Track) {
    let tables = Function::trace(3, |args| {
        let (here, point) = (track.at(args[2]), [args[0], args[1]]);
        vec![here.progress_at(point), here.lateral(point), here.speed, here.widths[0]]
    });
    let tables = tables.unwrap();
    for progress in [-0.2, 0.0, 0.37, 1.0].map(|share| share * track.length()) {
        let [x, y, heading] = track.pose(progress, 0.0);
        let found = [None, Some(progress)].map(|last| track.locate([x, y], last).unwrap());
        assert!(heading.is_finite() && found.iter().all(|found| found.lateral.abs() < 1e-4));
        assert!(tables.evaluate(&[x, y, progress]).unwrap().iter().all(|value| value.is_finite()));
    }
    assert!(track.edges().concat().as_flattened().iter().all(|value| value.is_finite()));
    assert!(track.duration().is_none_or(|seconds| seconds >= 0.0));
}
