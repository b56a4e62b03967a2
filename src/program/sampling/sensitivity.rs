//! Programs whose means give the slope of log Z along one direction. The direction is part of the
//! start, so a gradient is a batch of runs, and the graph does not grow with the size of the state.

use crate::error::Result;
use crate::graph::{Binary, Expr, Id, Op, Unary, can_jump, tangents};
use crate::program::{Column, Program, Roots};

/// The results of a pair of paths, each as a share of the heavier one's weight.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TwinColumns {
    pub ahead: Column,
    pub behind: Column,
    /// The first less the second, and the size of that.
    pub difference: Column,
    pub distance: Column,
}

impl Program {
    /// Whether a path's weight can be discontinuous in its start.
    pub fn can_jump(&self) -> bool {
        let graph = &self.graph;
        let live = graph.live(self.roots.all());
        live.into_iter().any(|id| can_jump(graph, id, |arg| graph.varies_by_path(arg)))
    }

    /// Whether it can come near to that, as x/|x| or a steep tanh does. Sums, products and waves
    /// cannot: where they are steep, they are so on many paths.
    pub fn can_nearly_jump(&self) -> bool {
        let graph = &self.graph;
        let is_gentle = |id: Id| match graph[id].op {
            Op::Argument(_) | Op::Unary(Unary::Sin | Unary::Cos) | Op::Binary(Binary::Mul) => true,
            Op::Binary(Binary::Div) => !graph.varies_by_path(graph[id].args[1]),
            Op::Select => !graph.varies_by_path(graph[id].args[0]),
            op => op.is_sum(),
        };
        graph
            .live(self.roots.all())
            .into_iter()
            .any(|id| graph.varies_by_path(id) && !is_gentle(id))
    }

    /// Carries each value and then its rate of change. The one result is the rate of change of
    /// the log-weight, whose mean is that of log Z.
    pub fn with_tangent(&self) -> Result<(Self, Column)> {
        let program = self.derive(2, |carried| {
            let (carried, rates) = carried.split_at(self.carried());
            let values = self.replay(carried);
            let rates = [&vec![Expr::ZERO; self.draws.arguments()], rates].concat();
            let tangents = tangents(&self.graph, &values, &rates);
            let roots = self.roots.map(|id| values[id]);
            let rates = self.roots.map(|id| tangents[id.index()]);
            let ending = vec![roots.ending[0], rates.ending[0]];
            side_by_side(roots, rates, ending)
        })?;
        Ok((program, Column(0)))
    }

    /// Carries two paths under the same noise, weighed by the heavier.
    pub fn with_twin(&self) -> Result<(Self, TwinColumns)> {
        let program = self.derive(2, |carried| {
            let (first, second) = carried.split_at(self.carried());
            let [first, second] = [first, second].map(|carried| {
                let values = self.replay(carried);
                self.roots.map(|id| values[id])
            });
            let [a, b] = [first.ending[0], second.ending[0]];
            let second_leads = b.is_finite() & (!a.is_finite() | a.lt(b));
            let peak = second_leads.select(b, a);
            let [a, b] = [a, b].map(|own| own.is_finite().select((own - peak).exp(), 0.0));
            side_by_side(first, second, vec![peak, a, b, a - b, (a - b).abs()])
        })?;
        let [ahead, behind, difference, distance] = [0, 1, 2, 3].map(Column);
        Ok((program, TwinColumns { ahead, behind, difference, distance }))
    }
}

fn side_by_side(first: Roots<Expr>, second: Roots<Expr>, ending: Vec<Expr>) -> Roots<Expr> {
    let start = [first.start, second.start].concat();
    let next = [first.next, second.next].concat();
    Roots { start, next, outputs: vec![], ending }
}
