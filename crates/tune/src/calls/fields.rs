//! Splits a logged call into named values, whether it is a command line or a map of YAML.

use std::collections::HashMap;
use std::str::FromStr;

use tensile_verify::epilogue_option;
use tensile_verify::gemm_option::GemmOption;

use super::GemmRequest;
use super::LineError::{self, Malformed, Untunable};

/// The values of a call, by their names in lower case and without dashes.
pub(super) struct CallFields<'a>(HashMap<String, &'a str>);

fn unquoted(word: &str) -> &str {
    word.trim_matches([' ', '"', '\'', '}'])
}

impl<'a> CallFields<'a> {
    /// Reads `--name value` and `--name=value`. An option without a value is a flag that is on.
    pub fn options(line: &'a str) -> Self {
        let name = |word: &'a str| {
            let name = word.strip_prefix('-')?.trim_start_matches('-');
            name.starts_with(char::is_alphabetic).then_some(name)
        };
        let (mut words, mut fields) = (line.split(' ').peekable(), HashMap::new());
        while let Some(word) = words.next() {
            if let Some(option) = name(word) {
                let mut next = || words.next_if(|word| name(word).is_none());
                let split = option.split_once('=');
                let (key, value) = split.unwrap_or_else(|| (option, next().unwrap_or("true")));
                fields.insert(key.to_ascii_lowercase(), unquoted(value));
            }
        }
        CallFields(fields)
    }

    /// Reads `name: value, name: value }`.
    pub fn map(line: &'a str) -> Self {
        let entries = line.split(',').filter_map(|entry| entry.split_once(':'));
        let field = |(key, value)| (unquoted(key).to_ascii_lowercase(), unquoted(value));
        CallFields(entries.map(field).collect())
    }

    /// Returns the value of the first of these names that the call has.
    pub fn text(&self, names: &[&str]) -> Option<&'a str> {
        names.iter().find_map(|name| self.0.get(*name).copied())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(&[name])
            .is_some_and(|x| !matches!(x, "0" | "false"))
    }

    pub fn number<T: FromStr>(&self, names: &[&str]) -> Result<Option<T>, LineError> {
        self.text(names).map(|x| number(names[0], x)).transpose()
    }

    /// Returns the call, of which the libraries all name the sizes alike.
    pub fn request(&self, type_name: &str, epilogue: &[String]) -> Result<GemmRequest, LineError> {
        let size = |names: [&str; 2]| {
            let missing = || Malformed(format!("{} is missing", names[0]));
            self.number::<u64>(&names)?.ok_or_else(missing)
        };
        let transposes = [["transposea", "transa"], ["transposeb", "transb"]];
        let transposes = transposes
            .map(|names| self.text(&names).unwrap_or("N"))
            .concat();
        let batch = self.number(&["batch_count", "batch"])?.unwrap_or(1);
        let [m, n, k] = [["m", "sizem"], ["n", "sizen"], ["k", "sizek"]].map(size);
        let mut request = request(type_name, &transposes, [m?, n?, k?, batch], epilogue)?;
        let leading = [&["ldd", "ldc"][..], &["ldc"], &["lda"], &["ldb"]];
        for (leading, names) in request.leading.iter_mut().zip(leading) {
            *leading = narrow(self.number(names)?.unwrap_or(0))?;
        }
        let is_zero = |x: &str| x.parse() == Ok(0.0) || x.starts_with("(0,0)");
        request.reads_c = !self.text(&["beta"]).is_none_or(is_zero);
        request.count = self.number(&["call_count"])?.unwrap_or(1);
        Ok(request)
    }
}

pub(super) fn number<T: FromStr>(name: &str, text: &str) -> Result<T, LineError> {
    (text.parse()).map_err(|_| Malformed(format!("{name} is `{text}`; give a number")))
}

pub(super) fn narrow(size: u64) -> Result<u32, LineError> {
    (size.try_into()).map_err(|_| Untunable("a size or a stride has over 32 bits".into()))
}

/// Returns a dense call, from the words of `--gemm` and `--epilogue`.
pub(super) fn request(
    type_name: &str,
    transposes: &str,
    [m, n, k, batch]: [u64; 4],
    epilogue: &[String],
) -> Result<GemmRequest, LineError> {
    let gemm: GemmOption = format!("{type_name},{transposes},1,1,1")
        .parse()
        .map_err(Malformed)?;
    let sizes = [narrow(m)?, narrow(n)?, narrow(batch)?, narrow(k)?];
    let parts = epilogue.join(",");
    let unknown = |_| Untunable(format!("no kernel has the epilogue {parts}"));
    let epilogue = match epilogue {
        [] => Default::default(),
        _ => epilogue_option::parse(&parts).map_err(unknown)?,
    };
    Ok(GemmRequest::new(&GemmOption { sizes, ..gemm }, &epilogue))
}
