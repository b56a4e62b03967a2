//! Maps and tracks of Nav2, F1TENTH and TUM, which are not part of this project. Run these tests
//! with `--ignored`, and with `PATHSUM_DATA` set to a folder that holds the files.

use std::path::PathBuf;

use pathsum::Backend;
use pathsum::tasks::Race;
use pathsum::world::{Map, Track};

use super::{finish, navigate_at_random};
use crate::support::assert_close;

fn file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PATHSUM_DATA").expect("PATHSUM_DATA is set")).join(name)
}

fn map(name: &str) -> Map {
    Map::load(file(&format!("{name}.yaml"))).unwrap()
}

fn track(name: &str) -> Track {
    Track::load("line", file(&format!("{name}.csv"))).unwrap()
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn maps_have_their_cells() {
    // The size; the free, occupied and unknown cells; the first occupied one; those in the lower half.
    for (name, expected) in [
        ("nav2/depot", [604, 307, 179481, 5947, 0, 28, 2, 3680]),
        ("nav2/depot_speed", [604, 307, 123746, 3735, 0, 28, 2, 1592]),
        ("nav2/testmap", [10, 10, 71, 29, 0, 0, 1, 16]),
        ("nav2/100by100_10", [2000, 2000, 3586940, 413060, 0, 1029, 33, 207071]),
        ("f1tenth_racetracks/Monza_map", [2000, 2000, 3968721, 26801, 4478, 628, 126, 10612]),
        (
            "f1tenth_racetracks/Oschersleben_map",
            [2000, 2000, 3959068, 34963, 5969, 1809, 604, 14459],
        ),
    ] {
        let map = map(name);
        let ([width, height], cells) = (map.size(), map.cells());
        let count = |cells: &[i8], value| cells.iter().filter(|&&cell| cell == value).count();
        let [free, occupied, unknown] = [0, 100, -1].map(|value| count(cells, value));
        let first = cells.iter().position(|&cell| cell == 100).unwrap();
        let lower = count(&cells[..height / 2 * width], 100);
        let found = [width, height, free, occupied, unknown, first % width, first / width, lower];
        assert_eq!(found, expected, "{name}");
        if name.ends_with("speed") {
            assert_eq!([20, 25, 50].map(|value| count(cells, value)), [4228, 25017, 28702]);
        }
    }
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn tracks_have_their_lengths() {
    for (name, length) in [
        ("f1tenth_racetracks/Monza_centerline", 446.08),
        ("f1tenth_racetracks/Monza_raceline", 439.17),
        ("f1tenth_racetracks/Oschersleben_centerline", 260.71),
        ("f1tenth_racetracks/Oschersleben_raceline", 250.28),
        ("tumftm_racetrack_database/tracks/Norisring", 2295.75),
        ("tumftm_racetrack_database/racelines/Norisring", 2260.28),
        ("tumftm_racetrack_database/tracks/Suzuka", 5802.88),
        ("tumftm_racetrack_database/racelines/Suzuka", 5747.40),
    ] {
        assert!(track(name).is_closed(), "{name}");
        assert_close(name, track(name).length(), length, 0.005);
    }
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn fifty_trips_through_the_depot_all_arrive() {
    navigate_at_random(&map("nav2/depot"), 50);
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn a_flying_lap_is_within_5_percent_of_the_race_lines_own_time() {
    for (name, seconds) in [("Monza", 55.7), ("Oschersleben", 35.8)] {
        let name = format!("f1tenth_racetracks/{name}");
        let (track, map) = (track(&format!("{name}_raceline")), Some(map(&format!("{name}_map"))));
        assert_close("the line's time", track.duration().unwrap(), seconds, 0.05);
        let drive = finish(Race { track, map, laps: 2 }.set_up(Backend::Cpu, 0).unwrap());
        assert!(drive.laps()[1] < 1.05 * seconds, "{name}: {:?}", drive.laps());
    }
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn a_race_line_is_safe_the_other_way_round_too() {
    let mut points: Vec<_> = track("f1tenth_racetracks/Oschersleben_raceline").points().collect();
    points.reverse();
    let (track, map) =
        (Track::closed("line", &points).unwrap(), map("f1tenth_racetracks/Oschersleben_map"));
    finish(Race { track, map: Some(map), laps: 1 }.set_up(Backend::Cpu, 0).unwrap());
}

#[test]
#[ignore = "needs PATHSUM_DATA"]
fn full_size_circuits_are_driven_inside_their_widths_and_progress_never_jumps() {
    for name in ["Norisring", "Suzuka"] {
        let track = track(&format!("tumftm_racetrack_database/tracks/{name}"));
        let at_top_speed = track.length() / 8.0;
        let drive = finish(Race { track, map: None, laps: 1 }.set_up(Backend::Cpu, 0).unwrap());
        assert_close(name, drive.laps()[0], at_top_speed, 0.02 * at_top_speed);
    }
}
