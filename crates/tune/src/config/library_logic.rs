//! Reads `LibraryLogic`: the name and the card of the logic that a run writes.

use tensile_logic::yaml::{Node, Result};

use super::{LIBRARY_TYPES, domains, spelling};

/// The settings for the header of the logic files.
#[derive(Clone, Debug, Default)]
pub struct LibraryLogic {
    /// `ScheduleName`.
    pub schedule: Option<String>,
    /// `ArchitectureName`.
    pub architecture: Option<String>,
    /// Its `CUCount`.
    pub compute_units: Option<u32>,
    /// Its `IsAPU`.
    pub apu: Option<bool>,
    /// `DeviceNames`.
    pub devices: Vec<String>,
    /// `LibraryType`, if it is one of TensileLite's.
    pub library_type: Option<&'static str>,
    /// `NearestRows`: whether the winners also serve the sizes near theirs.
    pub nearest_rows: bool,
}

impl LibraryLogic {
    pub(super) fn read(map: Node) -> Result<Self> {
        let keys = [
            "ScheduleName",
            "ArchitectureName",
            "DeviceNames",
            "SolutionImportanceMin",
            "LibraryType",
            "NearestRows",
        ];
        spelling::only(map, &keys)?;
        let mut settings = LibraryLogic {
            schedule: domains::words(map.get("ScheduleName")?)?.pop(),
            devices: domains::words(map.get("DeviceNames")?)?,
            library_type: map.get("LibraryType")?.map_or(Ok(None), library_type)?,
            nearest_rows: map.get("NearestRows")?.map_or(Ok(false), Node::flag)?,
            ..LibraryLogic::default()
        };
        let mut architecture = map.get("ArchitectureName")?;
        if let Some(card) = architecture.filter(|node| node.is_map()) {
            spelling::only(card, &["Architecture", "CUCount", "IsAPU"])?;
            let count = |node| domains::number("CUCount", node, 1, u16::MAX.into());
            settings.compute_units = card.get("CUCount")?.map(count).transpose()?;
            settings.apu = card.get("IsAPU")?.map(Node::flag).transpose()?;
            architecture = Some(card.require("Architecture")?);
        }
        let name = domains::words(architecture)?.pop();
        settings.architecture = name.map(|x| x.to_ascii_lowercase());
        Ok(settings)
    }

    /// Whether the logic is to serve every card.
    pub fn is_fallback(&self) -> bool {
        matches!(self.architecture.as_deref(), Some("fallback" | "gfx000"))
    }
}

/// Reads one of TensileLite's library types, or a name for the table that Tensile's logic has.
fn library_type(node: Node) -> Result<Option<&'static str>> {
    let mut types = Vec::from(LIBRARY_TYPES.map(|name| (name, Some(name))));
    types.extend([("Matching", None), ("Euclidean", None)]);
    node.choice(&types)
}
