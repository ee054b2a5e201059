//! Places the rows that a user tuned, so that they change the choice at their own sizes only.
//!
//! They go above all other logic, in tables that match only those sizes. Where no other logic can
//! run their problem type, they also serve the sizes near them, below all else.

use tensile_core::Processor;
use tensile_logic::CardFilter;

use super::sub_library::LogicDescription;
use crate::reach::RowReach;

/// A file's place in the library.
pub(super) struct PlacedLogic {
    pub file: LogicDescription,
    pub hardware: Option<CardFilter>,
    pub borrowed_from: Option<Processor>,
    pub reach: RowReach,
}

/// Whether two files' problem types could share a sub-library, or serve each other's calls.
fn are_alike(one: &LogicDescription, other: &LogicDescription) -> bool {
    let [a, b] = [one, other].map(|file| &file.problem);
    (
        a.types.a,
        a.types.output,
        &a.indices_a,
        &a.indices_b,
        a.conjugate,
    ) == (
        b.types.a,
        b.types.output,
        &b.indices_a,
        &b.indices_b,
        b.conjugate,
    )
}

/// Returns the places of a processor's files that have own-size rows, and of the tunings that it
/// `borrows`. `others` is all logic that was placed without them.
pub(super) fn place(
    processor: Processor,
    own: &[&LogicDescription],
    borrows: &[LogicDescription],
    others: &[PlacedLogic],
) -> Vec<PlacedLogic> {
    // Fallback logic of our tuner is no reason to hold back what it tuned for the card itself.
    let is_beneath = |x: &&PlacedLogic| match x.hardware {
        Some(card) => card.processor == processor,
        None => !x.file.is_last_resort,
    };
    let others = Vec::from_iter(others.iter().filter(is_beneath));
    let is_missing = |file: &&LogicDescription| !own.iter().any(|x| are_alike(x, file));
    let mut places = Vec::new();
    for file in own.iter().copied().chain(borrows.iter().filter(is_missing)) {
        let Some(tuned_for) = file.hardware else {
            continue;
        };
        let borrowed_from = Some(tuned_for.processor).filter(|&donor| donor != processor);
        let card = CardFilter {
            processor,
            ..tuned_for
        };
        let alike = Vec::from_iter(others.iter().filter(|x| are_alike(&x.file, file)));
        let covers = |x: &&&PlacedLogic| {
            let is_for_all = x
                .hardware
                .is_none_or(|x| x == processor.into() || x == card);
            is_for_all && x.file.serves_any_size && x.file.purpose.serves(&file.purpose)
        };
        let below = match alike.is_empty() {
            true => Some(RowReach::Nearest),
            false => (!alike.iter().any(covers)).then_some(RowReach::LastResort),
        };
        places.extend(below.filter(|_| file.is_tuning).map(|reach| PlacedLogic {
            file: file.clone(),
            hardware: Some(card),
            borrowed_from,
            reach,
        }));

        // In a table that has nothing else, each row is already the nearest to its own size.
        let rivals = own.iter().copied().chain(alike.iter().map(|x| &x.file));
        let rivals = rivals.filter(|x| x.path != file.path || !file.is_tuning);
        let rivals = rivals.filter(|x| x.purpose.competes_with(&file.purpose));
        let has_twin =
            |x: &&LogicDescription| x.path != file.path && x.purpose.serves(&file.purpose);
        let is_alone = alike.is_empty() && !own.iter().any(has_twin) && !file.repeats_a_key;
        if borrowed_from.is_none() && !is_alone {
            places.push(PlacedLogic {
                file: LogicDescription {
                    rivals: rivals.map(|x| x.path.clone()).collect(),
                    ..file.clone()
                },
                hardware: Some(CardFilter {
                    compute_units: file.purpose.compute_units,
                    ..card
                }),
                borrowed_from,
                reach: RowReach::OwnSize,
            });
        }
    }
    places
}
