//! Reads structs that start with their size, from a caller whose header may be older or newer.

use tensile_rt::Error;

use crate::status::invalid;

/// A larger size means that the field was never set.
const LARGEST: u64 = 4096;

/// A struct to which releases add fields.
///
/// # Safety
/// It starts with its size as a `u64`, and every bit pattern is valid.
pub(crate) unsafe trait SizedStruct: Sized {
    /// Its name in the header, without `tensile_`.
    const NAME: &str;
    /// Its size in the first release.
    const FIRST_SIZE: usize;
}

pub(crate) fn later_release(name: &str) -> Error {
    invalid(format_args!(
        "`{name}` uses fields of a later release; link the tensile_c of your header"
    ))
}

/// Returns the size that a struct states.
///
/// # Safety
/// `given` is null, or starts with its size in bytes.
unsafe fn stated_size<T: SizedStruct>(given: *const T) -> Result<usize, Error> {
    let name = T::NAME;
    // SAFETY: if it is not null, it starts with its size.
    let &size = crate::given(unsafe { given.cast::<u64>().as_ref() }, name)?;
    let is_later = (size_of::<T>() as u64..=LARGEST).contains(&size) && size.is_multiple_of(8);
    match is_later || size == T::FIRST_SIZE as u64 {
        true => Ok(size as usize),
        false => Err(invalid(format_args!(
            "`{name}.size` is {size}; set it to sizeof(tensile_{name})"
        ))),
    }
}

/// Copies a struct. Fields that the caller does not know are 0, and those that we do not must be.
///
/// # Safety
/// As for `stated_size`.
pub(crate) unsafe fn read<T: SizedStruct>(given: *const T) -> Result<T, Error> {
    // SAFETY: it has as many bytes as it states.
    let bytes = unsafe { std::slice::from_raw_parts(given.cast::<u8>(), stated_size(given)?) };
    let (known, later) = bytes.split_at(bytes.len().min(size_of::<T>()));
    if later.iter().any(|&byte| byte != 0) {
        return Err(later_release(T::NAME));
    }
    // SAFETY: the known bytes fit a `T`, and every bit pattern is one.
    unsafe {
        let mut fields: T = std::mem::zeroed();
        (&raw mut fields)
            .cast::<u8>()
            .copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(fields)
    }
}

/// Copies an array of structs.
///
/// # Safety
/// `given` is null, or has `count` structs of the size that the first states.
pub(crate) unsafe fn read_all<T: SizedStruct>(
    given: *const T,
    count: usize,
) -> Result<Vec<T>, Error> {
    // SAFETY: each struct lies in the array, and is read only if it states the array's stride.
    let nth = |nth: usize| unsafe {
        let stride = stated_size(given)?;
        let own = given.byte_add(nth * stride);
        match stated_size(own)? == stride {
            true => read(own),
            false => Err(invalid(format_args!(
                "each `{}` must have the same size",
                T::NAME
            ))),
        }
    };
    (0..count).map(nth).collect()
}
