//! Places the rows that a user tuned, so that they change the choice at their own sizes only.
//!
//! They go above all other logic, in tables that match only those sizes. Where no other logic can
//! run their problem type, they also serve the sizes near them, below all else.

use tensile_core::Processor;
use tensile_logic::CardFilter;

use super::sub_library::LogicDescription;
use crate::reach::RowReach;
use crate::sort;

/// A file's place in the library.
pub(super) struct PlacedLogic {
    pub file: LogicDescription,
    pub hardware: Option<CardFilter>,
    pub borrowed_from: Option<Processor>,
    pub reach: RowReach,
}

/// Returns the places of a processor's files that have own-size rows, and of the tunings that it
/// `borrows`. `others` is all logic that was placed without them.
pub(super) fn place(
    processor: Processor,
    own: &[&LogicDescription],
    borrows: &[LogicDescription],
    others: &[PlacedLogic],
) -> Vec<PlacedLogic> {
    let is_for_card = |x: &&PlacedLogic| x.hardware.is_none_or(|card| card.processor == processor);
    let others = Vec::from_iter(others.iter().filter(is_for_card));
    let is_missing = |file: &&LogicDescription| {
        let mut alike = own.iter().filter(|x| x.purpose.is_like(&file.purpose));
        !alike.any(|x| file.is_on_top || !x.is_on_top)
    };
    let mut files = Vec::from_iter(own.iter().copied().chain(borrows.iter().filter(is_missing)));
    sort::by_key(&mut files, |file| file.is_on_top);
    let mut places = Vec::<PlacedLogic>::new();
    for file in files {
        let Some(tuned_for) = file.hardware else {
            continue;
        };
        let borrowed_from = Some(tuned_for.processor).filter(|&donor| donor != processor);
        let card = CardFilter {
            processor,
            ..tuned_for
        };
        // What our tuner wrote holds a file back only if that was merged onto it.
        let tunings = places
            .iter()
            .filter(|x| x.reach != RowReach::OwnSize && !x.file.is_on_top);
        let beneath = others.iter().copied().chain(tunings);
        let beneath =
            beneath.filter(|x| file.is_on_top || !(x.file.is_tuning || x.file.is_last_resort));
        let alike = Vec::from_iter(beneath.filter(|x| x.file.purpose.is_like(&file.purpose)));
        let covers = |x: &&PlacedLogic| {
            let is_for_all = x
                .hardware
                .is_none_or(|x| x == processor.into() || x == card);
            is_for_all && x.file.serves_any_size && x.file.purpose.serves(&file.purpose)
        };
        let below = match alike.is_empty() {
            true => Some(RowReach::Nearest),
            false => (!alike.iter().any(covers)).then_some(RowReach::LastResort),
        };

        // In a table that has nothing else, each row is already the nearest to its own size.
        let rivals = own.iter().copied().chain(alike.iter().map(|x| &x.file));
        let rivals = rivals.filter(|x| x.path != file.path || !file.is_tuning);
        let rivals = rivals.filter(|x| x.purpose.competes_with(&file.purpose));
        let has_twin =
            |x: &&LogicDescription| x.path != file.path && x.purpose.serves(&file.purpose);
        let is_alone = alike.is_empty() && !own.iter().any(has_twin) && !file.needs_own_table;
        let rivals = Vec::from_iter(rivals.cloned());
        places.extend(below.filter(|_| file.is_tuning).map(|reach| PlacedLogic {
            file: file.clone(),
            hardware: Some(card),
            borrowed_from,
            reach,
        }));
        if borrowed_from.is_none() && !is_alone {
            places.push(PlacedLogic {
                file: LogicDescription {
                    rivals,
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
