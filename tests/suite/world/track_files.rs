//! Reading tracks from CSV.

use pathsum::world::{Track, TrackFormat};

use crate::support::{assert_close, assert_fails};

pub fn load(text: impl AsRef<[u8]>) -> pathsum::Result<Track> {
    load_with(text, &TrackFormat::default())
}

pub fn load_with(text: impl AsRef<[u8]>, format: &TrackFormat) -> pathsum::Result<Track> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Track::load_with("line", &file, format)
}

/// Twelve points of a circle, with widths and speeds, through `row`.
fn rows(row: impl Fn([f64; 5]) -> String) -> String {
    let point = |i: u32| (f64::from(i) * 30f64.to_radians()).sin_cos();
    let values = |(sin, cos): (f64, f64)| [10.5 * cos, 10.5 * sin, 1.25, 2.5, 4.5];
    (0..12).map(|i| row(values(point(i)).map(|x| (x * 1e3).round() / 1e3)) + "\n").collect()
}

fn clean() -> String {
    "# x_m, y_m, w_tr_right_m, w_tr_left_m, vx_mps\n".to_owned()
        + &rows(|[x, y, right, left, v]| format!("{x}, {y}, {right}, {left}, {v}"))
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let facts = |track: Track| {
        (track.points().collect::<Vec<_>>(), track.widths(1.0), track.duration(), track.is_closed())
    };
    let (text, expected) = (clean(), facts(load(clean()).unwrap()));
    assert_eq!((expected.0.len(), expected.1, expected.3), (13, [1.25, 2.5], true));
    let (header, body) = text.split_once('\n').unwrap();
    let with_commas = |x: f64| x.to_string().replace('.', ",");
    for variant in [
        text.replace(", ", ";"),
        text.replace(", ", "\t"),
        text.replace(", ", "   "),
        text.replace(", ", "|"),
        text.replace(", ", ";").replace('.', ","),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', ",,\n,,,,,,\n\n"),
        text.replace("# ", "").to_uppercase(),
        format!("\u{feff}{}", text.trim_end()),
        format!("Our track,2027,,,\n\n1,2\n{text}# the end\n"),
        format!("{header}\n{}", body.replace(", ", ";")),
        text.replace(", ", ",\t"),
        format!(
            "# x and y in metres\n{}",
            text.replacen('\n', "\n# the \"long, way\n#Turn 1\n", 3)
        ),
        "#,x,y,right_width_m,w_left,vx [m/s],note\n".to_owned()
            + &rows(|[x, y, right, left, v]| format!("7,{x},{y},{right},{left},{v},")),
        format!("# a1\r\n# b2\r\n{text}{}", body.lines().next().unwrap()),
        "Speed (m/s);Note;Left;Y [m];Right;X [m]\n".to_owned()
            + &rows(|[x, y, right, left, v]| format!("{v};\"a; b\";{left};{y};{right};{x}")),
        ",x,y,right,left,v\n".to_owned()
            + &rows(|row| format!("7,\"{}\"", row.map(with_commas).join("\",\""))),
    ] {
        assert_eq!(facts(load(&variant).unwrap()), expected, "{variant}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(facts(load(utf16).unwrap()), expected);
}

#[test]
fn a_quote_that_is_left_open_swallows_no_rows() {
    let track = load("x,y,kerb,note\n0,0,5\" high,\"wet\n1,0,,\n2,1,,\n").unwrap();
    assert_eq!(track.points().collect::<Vec<_>>(), [[0.0, 0.0], [1.0, 0.0], [2.0, 1.0]]);
}

#[test]
fn two_columns_need_no_header() {
    for title in ["", "Waypoints\n\n", "# Monza, 2024\n"] {
        let track = load(title.to_owned() + &rows(|[x, y, ..]| format!("{x},{y}"))).unwrap();
        assert!(!track.has_widths() && track.duration().is_none());
        assert_close("the length", track.length(), 24.0 * 10.5 * 15f64.to_radians().sin(), 0.01);
    }
}

#[test]
fn a_line_is_a_loop_only_if_its_end_runs_on_into_its_start() {
    for (text, is_closed) in [
        ("0,0\n4,0\n4,4\n0,4\n0,0", true),
        ("0,0\n4,0\n4,4\n0,4", true),
        ("0,0\n10,0\n12,0\n20,0", false),
        ("0,0\n5,0\n5,0.6\n0,0.6", false),
        ("0,0\n1,0\n2,0\n3,0", false),
        ("0,0\n1,0", false),
        ("3,3", false),
    ] {
        assert_eq!(load(text).unwrap().is_closed(), is_closed, "{text}");
    }
}

#[test]
fn a_broken_or_ambiguous_file_names_its_fault() {
    for (text, words) in [
        ("", "no row with an x and a y"),
        ("# x_m, y_m\n", "no row with an x and a y"),
        ("x,y\n0,0\n\n\n1,oops\n2,0", "line 5: y is \"oops\""),
        ("x,y\r\n0,0\r\n1,\r\n", "line 3: y is \"\""),
        ("x,y\n0,0\nNaN,1", "line 3: x is \"NaN\""),
        ("x,y\n0,0\n#VALUE!,1", "line 3: x is \"#VALUE!\""),
        ("0,oops\n1,1", "line 1: y is \"oops\""),
        ("x,y,v\n0,0,1\n1,1\n", "line 3: there are 2 cells, and should be 3"),
        ("x,y\n0,5,1,5\n", "line 2: there are 4 cells"),
        ("x;y\n0,5;1\n1.234;2\n", "line 3: x is \"1.234\", so numbers have both points and commas"),
        ("0,0\n1,0\nx,y\n2,0\n", "line 3: x is \"x\""),
        ("0,05,1,5\n1,0,1,1\n", "both the separator and the decimal mark"),
        ("lat,lon\n48.1,11.5\n", "names no x and y"),
        ("# lat,lon\n48.1,11.5\n", "names no x and y"),
        ("x,y,x_m\n0,0,0\n", "two columns give x"),
        ("x,y,left\n0,0,1\n", "only one side"),
        ("x,y,right,left\n0,0,-1,1\n", "line 2: the right width is -1"),
        ("x,y\n0,0\n1e8,0\n", "the path's length"),
        ("x,y\n1e17,0\n1e17,1\n", "point 0 must be finite and within ±1e9 m"),
    ] {
        assert_fails(load(text), words);
    }
    assert_fails(Track::load("line", "no/such.csv"), "no/such.csv");
}

#[test]
fn a_recorded_lap_may_stop_short_of_its_start_or_run_past_it() {
    for count in [990, 1000, 1030] {
        let point = |i: u32| (f64::from(i) * 0.36f64.to_radians()).sin_cos();
        let track =
            load((0..count).map(point).map(|(y, x)| format!("{x},{y}\n")).collect::<String>())
                .unwrap();
        assert!(track.is_closed());
        assert_close("the length", track.length(), std::f64::consts::TAU, 1e-4);
    }
}
