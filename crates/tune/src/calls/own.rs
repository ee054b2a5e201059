//! Reads a line of the log that `TENSILE_LOG` makes `tensile-rt` write.

use tensile_core::Batching;
use tensile_verify::epilogue_option;
use tensile_verify::gemm_option::GemmOption;

use super::fields::{CallFields, narrow, number};
use super::{GemmRequest, LineError};

pub(super) fn read(fields: &CallFields) -> Result<GemmRequest, LineError> {
    use LineError::Malformed;
    if let Some(feature) = fields.text(&["also"]) {
        let feature = feature.replace('-', " ");
        return Err(LineError::Untunable(format!(
            "only default kernels have {feature}"
        )));
    }
    let gemm = fields.text(&["gemm"]).unwrap_or_default();
    let format = fields.text(&["weights"]).map(str::parse).transpose();
    let gemm = format.and_then(|format| gemm.parse::<GemmOption>()?.with_weights(format));
    let epilogue = fields.text(&["epilogue"]).map(epilogue_option::parse);
    let epilogue = epilogue.transpose().map_err(Malformed)?.unwrap_or_default();
    if epilogue.gate.is_some() {
        return Err(LineError::Untunable(
            "only default kernels have a gate".into(),
        ));
    }
    let mut request = GemmRequest::new(&gemm.map_err(Malformed)?, &epilogue);
    if fields.is_on("pointers") {
        request.problem.batching = Batching::Pointers;
    }
    // The log has them in the order of A, B, C and D.
    let leading = fields.text(&["ld"]).into_iter().flat_map(|x| x.split(','));
    for (position, text) in [2, 3, 1, 0].into_iter().zip(leading) {
        request.leading[position] = narrow(number("ld", text)?)?;
    }
    request.reads_c = fields.is_on("reads-c");
    request.workspace_limit = fields.number(&["workspace"])?;
    request.count = fields.number(&["calls"])?.unwrap_or(1);
    Ok(request)
}
