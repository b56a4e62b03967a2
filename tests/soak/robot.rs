//! A robot on a changing map, with bad luck.

use pathsum::world::{DistanceField, Map};
use pathsum::{Backend, Controller, Model, Parameter, Result, Status};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const DT: f64 = 0.1;
const ORIGIN: f64 = 1e6;
const CELL: f64 = 0.2;
const TOP_SPEED: f64 = 1.0;
const ACCELERATION: f64 = 4.0;
const CLEARANCE: f64 = 0.2;
const FREE: i8 = 0;
const OCCUPIED: i8 = 100;

pub struct Robot {
    pub controller: Controller,
    random: Xoshiro256PlusPlus,
    field: DistanceField,
    state: [f64; 2],
    last: [f64; 2],
    /// The cycles that were `Ok`, that had NaN paths, that were infeasible, and the bad calls.
    seen: [usize; 4],
}

fn scattered_field(random: &mut Xoshiro256PlusPlus) -> DistanceField {
    let side = random.random_range(24..48);
    let cells = (0..side * side).map(|_| if random.random_bool(0.01) { OCCUPIED } else { FREE });
    let map = Map::new([side; 2], CELL, [ORIGIN, ORIGIN, 0.0], cells.collect()).unwrap();
    DistanceField::new("walls", &map).unwrap()
}

impl Robot {
    pub fn new(backend: Backend) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (field, state) = (scattered_field(&mut random), [ORIGIN + 2.0; 2]);
        let (goal, fault) = (Parameter::new("goal", state), Parameter::new("fault", 9.0));
        let model = Model::new(|[x, y], [a, b], _| [x + DT * a, y + DT * b])
            .cost(|_, [a, _], _| 0.01 * (fault.get() + a).sqrt())
            .arrival_cost(|[x, y], _| (x - goal.get()[0]).hypot(y - goal.get()[1]))
            .constraints(|position, _| field.at(position) - CLEARANCE);
        let builder = Controller::builder(&model).dt(DT).horizon(8).samples(64);
        let builder = (builder.bounds([-TOP_SPEED..=TOP_SPEED, -TOP_SPEED..=TOP_SPEED]))
            .rate_limits([-ACCELERATION..=ACCELERATION, -ACCELERATION..=ACCELERATION]);
        let controller = builder.backend(backend).build().unwrap();
        Self { controller, random, field, state, last: [0.0; 2], seen: [0; 4] }
    }

    fn upset(&mut self) {
        let Self { controller, random, field, .. } = self;
        match random.random_range(0..200) {
            0 => {
                *field = scattered_field(random);
                field.send(&mut controller.data()).unwrap();
            }
            1..4 => {
                let corner = [0; 2].map(|_| random.random_range(0..22));
                let cells = [[FREE, OCCUPIED][random.random_range(0..2)]; 4];
                field.patch(&mut controller.data(), corner, [2, 2], &cells).unwrap();
            }
            4..12 => {
                let goal = [0; 2].map(|_| ORIGIN + random.random_range(0.5..4.0));
                controller.data().set_parameter("goal", goal).unwrap();
            }
            // These make the cost NaN on some paths, NaN on all, and infinite.
            12..15 => {
                let fault = [0.0, -9.0, f64::INFINITY][random.random_range(0..3)];
                controller.data().set_parameter("fault", [fault]).unwrap();
            }
            15..40 => controller.data().set_parameter("fault", [9.0]).unwrap(),
            40 => controller.set_samples(random.random_range(1..200)).unwrap(),
            41 => controller.reset(),
            42 => {
                assert!(controller.step(&[f64::NAN, 0.0]).is_err());
                assert!(controller.step_at(&self.state, f64::NAN).is_err());
                assert!(controller.data().set_parameter("goal", [f64::NAN; 2]).is_err());
                assert!(controller.data().patch_grid("walls", [90, 0], [1, 1], &[0.0]).is_err());
                self.seen[3] += 1;
            }
            _ => {}
        }
    }

    /// Checks one cycle, and tells whether its command says that the GPU failed.
    pub fn cycle(&mut self) -> Result<bool> {
        self.upset();
        let command = self.controller.step(&self.state)?;
        for (u, last) in command.control.iter().zip(self.last) {
            assert!(
                u.abs() <= TOP_SPEED && (u - last).abs() <= ACCELERATION * DT + 1e-12,
                "{command:?}"
            );
        }
        if command.status.is_feasible() {
            let mut position = self.state;
            for speeds in &command.plan {
                position = [0, 1].map(|axis| position[axis] + DT * speeds[axis]);
                assert!(self.field.value(position) >= CLEARANCE - 1e-8, "{command:?}");
            }
        }
        assert_eq!(command.status.is_feasible(), command.cost.is_finite());
        let events = [
            command.status == Status::Ok,
            command.search.invalid > 0,
            !command.status.is_feasible(),
        ];
        self.seen.iter_mut().zip(events).for_each(|(count, seen)| *count += usize::from(seen));

        self.last = [command.control[0], command.control[1]];
        let moved = |axis: usize| self.state[axis] + DT * self.last[axis];
        self.state = [0, 1].map(|axis| moved(axis).clamp(ORIGIN + 0.3, ORIGIN + 4.5));
        Ok(command.gpu_failed)
    }

    pub fn assert_met_everything(&self) {
        let [ok, with_nan, infeasible, refused] = self.seen;
        println!(
            "{ok} ok, {with_nan} with NaN paths, {infeasible} infeasible, {refused} bad calls"
        );
        assert!(ok > 4 * infeasible && self.seen.iter().all(|&count| count > 100));
    }
}
