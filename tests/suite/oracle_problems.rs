//! The problems of `tests/oracles/oracles.json`, as samplers.

use std::array::from_fn;
use std::sync::LazyLock;

use pathsum::{
    Backend, Controller, ControllerBuilder, Diffusion, Expr, Matrix, Sampler, SamplerBuilder,
    Sampling, Vector,
};
use serde_json::Value;

static ORACLES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../oracles/oracles.json")).unwrap());

#[derive(Clone, Copy)]
pub struct Case(pub &'static Value);

/// Every number in a value, in order.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        Value::String(infinity) => vec![infinity.parse().unwrap()],
        number => vec![number.as_f64().unwrap()],
    }
}

fn cases() -> impl Iterator<Item = Case> {
    ORACLES["cases"].as_array().unwrap().iter().map(Case)
}

pub fn case(name: &str) -> Case {
    cases().find(|case| case.name() == name).unwrap()
}

pub fn path_cases() -> Vec<Case> {
    let found: Vec<_> = cases().filter(|case| case.0["parameters"].get("dt").is_some()).collect();
    assert_eq!(found.len(), 11);
    found
}

/// Evaluates an expression on a case's model, whatever its sizes.
macro_rules! with_model {
    ($case:ident, |$model:ident| $body:expr) => {
        match ($case.0["family"].as_str().unwrap(), $case.list("x0").len()) {
            ("linear_quadratic", 1) => with_model!($model = $case.linear_model::<1, 1>(), $body),
            ("linear_quadratic", _) => with_model!($model = $case.linear_model::<4, 2>(), $body),
            ("pendulum", _) => with_model!($model = $case.pendulum(), $body),
            (family, _) => with_model!($model = $case.scalar(family), $body),
        }
    };
    ($model:ident = $value:expr, $body:expr) => {{
        let $model = $value;
        $body
    }};
}

impl Case {
    pub fn name(self) -> &'static str {
        self.0["name"].as_str().unwrap()
    }

    pub fn get(self, parameter: &str) -> f64 {
        self.list(parameter)[0]
    }

    pub fn list(self, parameter: &str) -> Vec<f64> {
        numbers(&self.0["parameters"][parameter])
    }

    pub fn matrix<const R: usize, const C: usize>(self, parameter: &str) -> [[f64; C]; R] {
        let all = self.list(parameter);
        from_fn(|i| from_fn(|j| all[i * C + j]))
    }

    pub fn expected(self, quantity: &str) -> Vec<f64> {
        numbers(&self.0["expected"][quantity])
    }

    /// The paths from the prior that give this ESS.
    pub fn paths_for(self, ess: f64) -> usize {
        (ess / self.expected("ess_fraction")[0]).ceil() as usize
    }

    fn builder<const N: usize, const M: usize>(
        self,
        model: &Diffusion<N, M>,
    ) -> SamplerBuilder<N, M> {
        (Sampler::builder(model).alpha(self.get("alpha")).sigma(self.matrix::<M, M>("sigma")))
            .dt(self.get("dt"))
            .steps(self.get("steps") as usize)
            .time(self.get("t0"))
    }

    pub fn linear_quadratic<const N: usize, const M: usize>(self) -> SamplerBuilder<N, M> {
        self.builder(&self.linear_model())
    }

    fn linear_model<const N: usize, const M: usize>(self) -> Diffusion<N, M> {
        let form =
            |name, x| 0.5 * Vector(x).dot(Matrix::new(self.matrix::<N, N>(name)) * Vector(x));
        let drift = |x, _| (Matrix::new(self.matrix::<N, N>("A")) * Vector(x)).0;
        let model = Diffusion::new(drift, |_, _| self.matrix::<N, M>("B"));
        model.cost(|x, _| form("Q", x)).terminal(|x| form("Qf", x))
    }

    fn pendulum(self) -> Diffusion<2, 1> {
        let p = |name| self.get(name);
        let away = |angle: Expr| 1.0 - (angle - p("r")).cos();
        Diffusion::new(
            |[angle, v], _| [v, -p("a") * angle.sin() - p("b") * v],
            |_, _| [[0.0], [1.0]],
        )
        .cost(|[angle, v], _| p("kq") * away(angle) + p("kv") * v * v / 2.0)
        .terminal(|[angle, _]| p("kf") * away(angle))
    }

    fn scalar(self, family: &str) -> Diffusion<1, 1> {
        let p = |name| self.get(name);
        let free = Diffusion::new(|[_], _| [0.0], |_, _| [[1.0]]);
        match family {
            "nonlinear" => Diffusion::new(
                |[x], t| [p("a") * x.sin() + p("b") * (p("omega") * t).cos()],
                |[x], _| [[1.0 + p("c") * x.tanh()]],
            )
            .cost(|[x], _| p("kq") * (x - p("r")).square() / 2.0)
            .terminal(|[x]| p("kf") * (x - p("r")).square() / 2.0),
            "double_slit" => free.terminal(|[x]| p("kf") * x * x / 2.0).cost(|[x], t| {
                let [a, b] = self.matrix("slits").map(|[low, high]| x.gt(low) & x.lt(high));
                let at_wall = (t / p("dt") - p("wall_step")).abs().lt(0.5);
                (at_wall & !(a | b)).select(f64::INFINITY, 0.0)
            }),
            "delayed_choice" => free.terminal(|[x]| {
                let well = |centre: f64| -0.5 * ((x - centre) / p("w")).square();
                -p("alpha") * well(p("a")).ln_add_exp(well(-p("a")))
            }),
            other => panic!("no family is named {other}"),
        }
    }

    /// Plain MPPI whose paths are those of the prior.
    fn mppi<const N: usize, const M: usize>(
        self,
        model: &Diffusion<N, M>,
    ) -> ControllerBuilder<N, M> {
        let scale = (self.get("alpha") / self.get("dt")).sqrt();
        (Controller::builder(model).dt(self.get("dt")).horizon(self.get("steps") as usize))
            .noise(self.matrix::<M, M>("sigma").map(|row| row.map(|entry| entry * scale)))
            .sampling(Sampling::white())
            .temperature(self.get("alpha"))
    }

    pub fn sampler(self, backend: Backend) -> Sampler {
        with_model!(self, |model| self.builder(&model).backend(backend).build().unwrap())
    }

    pub fn controller(self, backend: Backend) -> Controller {
        with_model!(self, |model| self.mppi(&model).backend(backend).build().unwrap())
    }
}
