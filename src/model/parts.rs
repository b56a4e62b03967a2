//! The methods that both kinds of model have.

macro_rules! common_parts {
    ($model:ident) => {
        impl<const N: usize, const M: usize> $model<N, M> {
            /// Sets the cost of the last state.
            pub fn terminal<T: Terms>(self, cost: impl FnOnce([Expr; N]) -> T) -> Self {
                let cost = Named::costs("terminal", |x, _: [_; M], _| cost(x));
                Self(System::with(self.0, |system| &mut system.terminal, cost))
            }

            /// Sets a cost charged at each step on the control less the one before it. A
            /// controller's first change is from its last command, and otherwise from zero.
            pub fn change_cost<T: Terms>(self, cost: impl FnOnce([Expr; M]) -> T) -> Self {
                let cost = Named::costs("change_cost", |_: [_; N], change, _| cost(change));
                Self(System::with(self.0, |system| &mut system.change_cost, cost))
            }

            /// Sets hard constraints on each state that a step or a substep reaches: margins that
            /// must not be negative, or conditions that must hold. A path that breaks one has no
            /// weight, and a controller never calls such a plan good.
            pub fn constraints<T: Terms>(self, margins: impl FnOnce([Expr; N], Expr) -> T) -> Self {
                let margins = Named::margins(|x, _: [_; M], t| margins(x, t));
                Self(System::with(self.0, |system| &mut system.constraints, margins))
            }

            /// As [`constraints`](Self::constraints), on each step from one state to the next, so
            /// that they can cover the ground in between. The time is that of the first state.
            pub fn step_constraints<T: Terms>(
                self,
                margins: impl FnOnce([Expr; N], [Expr; N], Expr) -> T,
            ) -> Self {
                let margins = Named::margins(margins);
                Self(System::with(self.0, |system| &mut system.step_constraints, margins))
            }

            /// Ends a path at the first state where a condition holds. That state stays, and pays
            /// the terminal cost; later steps cost nothing and break no constraint.
            pub fn ends_when(self, condition: impl FnOnce([Expr; N], Expr) -> Condition) -> Self {
                let condition = Point::trace(|x, _: [_; M], t| [condition(x, t)]);
                Self(System::with(self.0, |system| &mut system.ends_when, condition))
            }

            /// Sets the prior mean μ of the control as a feedback law. A controller's plan, or a
            /// sequence given to [`SamplerBuilder::prior_mean`](crate::SamplerBuilder::prior_mean),
            /// is added to it.
            pub fn prior_mean<T: Into<Expr>>(
                self,
                mean: impl FnOnce([Expr; N], Expr) -> [T; M],
            ) -> Self {
                let mean = Point::trace(|x, _: [_; M], t| mean(x, t));
                Self(System::with(self.0, |system| &mut system.prior_mean, mean))
            }
        }

        impl<const N: usize, const M: usize> Dynamics<N, M> for $model<N, M> {
            fn system(&self) -> Result<&System> {
                self.0.as_ref().map_err(Clone::clone)
            }
        }
    };
}

pub(super) use common_parts;
