//! The reasons not to rely on an estimate.

use std::fmt;

/// Why the error bars of a result may not cover the truth. It displays as the cause and what to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Doubt {
    /// Some paths had a cost of NaN or −∞, or a last state that is not finite.
    InvalidPaths,
    /// The effective sample size is below 100.
    FewPaths,
    /// Costs, but for a constant, are over 10⁵ α, where f32 no longer tells their weights apart.
    LargeCost,
    /// The heaviest weights fall off so slowly that paths not yet drawn may outweigh them.
    HeavyTail,
    /// Nearly all paths had one cost, though the model may allow a far lower one.
    FlatCost,
    /// Paths that the proposal hardly ever draws hold more of Z than the error allows for.
    LostMass,
    /// Nothing looked for [`LostMass`](Self::LostMass), since standard errors are turned off.
    UncheckedProposal,
    /// An observed quantity has no bound, and too few paths moved it. Its error is infinite.
    RareQuantity,
    /// Differences could not confirm a gradient's derivatives, nor replace them.
    UnconfirmedSlope,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::InvalidPaths => {
                "some paths had a NaN cost or a state that is not finite, and were left out: \
                 find them with `scores` and `replay`, and mend the model"
            }
            Self::FewPaths => {
                "the effective sample size is below 100: draw more paths, raise alpha, or adapt \
                 the proposal"
            }
            Self::LargeCost => {
                "costs are over 1e5 times alpha, so rounding blurs the weights: take out of the \
                 cost what all paths pay, or raise alpha"
            }
            Self::HeavyTail => {
                "the weights have a heavy tail, so paths not yet drawn may outweigh these: draw \
                 more paths, raise alpha, or adapt or widen the proposal"
            }
            Self::FlatCost => {
                "nearly all paths had the same cost, though the model may allow a far lower one: \
                 draw more paths, or aim a proposal at where the cost is low"
            }
            Self::LostMass => {
                "the proposal leaves out paths that hold much of Z, such as another mode: widen \
                 it, draw from the prior, or estimate each mode apart and add their Z"
            }
            Self::UncheckedProposal => {
                "without standard errors, nothing looks for paths that the proposal leaves out: \
                 turn `standard_errors` on"
            }
            Self::RareQuantity => {
                "too few paths moved an observed quantity that has no bound, so its error is \
                 infinite: draw more paths, aim a proposal at the event, or clamp the quantity"
            }
            Self::UnconfirmedSlope => {
                "the derivatives of the cost do not agree with its differences at any step: \
                 smooth the cost, or move the start away from the edge of its domain"
            }
        })
    }
}
