//! Functions that encode and decode: base64, URLs, character sets and data formats.

use std::cell::RefCell;
use std::io::Read;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::Encoding;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

use super::partial_text::map_text;
use super::signature::Param::{Nullable, Str};
use super::signature::Returns::{Text, Varies};
use super::signature::{Call, Function};
use super::{Result, csv, invalid, json, yaml_decode, yaml_encode};
use crate::eval::EvalError;
use crate::eval::limits::{MAX_VALUE_DEPTH, MAX_WEIGHT, check_weight};
use crate::memo::Memo;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    Function::new("base64encode", &[Str], Text, |call| base64(call.text(0).as_bytes())),
    Function::new("base64decode", &[Str], Text, |call| utf8(&from_base64(call.text(0))?)),
    Function::new("base64gzip", &[Str], Text, |call| {
        Ok(call.unknown_because(call.own_cause("depends on the compressor in Terraform's build")))
    }),
    Function::new("base64gunzip", &[Str], Text, gunzip),
    Function::new("urlencode", &[Str], Text, url_encode).takes_unknowns(),
    Function::new("urldecode", &[Str], Text, url_decode),
    Function::new("textencodebase64", &[Str, Str], Text, text_encode),
    Function::new("textdecodebase64", &[Str, Str], Text, text_decode),
    Function::new("csvdecode", &[Str], Varies, |call| decode(call, csv::decode)),
    Function::new("jsondecode", &[Str], Varies, |call| decode(call, json::decode)),
    Function::new("yamldecode", &[Str], Varies, |call| decode(call, yaml_decode::decode)),
    Function::new("jsonencode", &[Nullable], Text, |call| encode(call, json::encode)),
    Function::new("yamlencode", &[Nullable], Text, |call| encode(call, yaml_encode::encode)),
];

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

/// How much a decoder has built so far, so that it stops before memory runs out.
#[derive(Default)]
pub struct Decoded {
    weight: u64,
}

impl Decoded {
    pub fn add(&mut self, value: Value) -> Result {
        // A number such as 1e-4999 is short to write and slow to build.
        let is_long = matches!(&value, Value::Number(_)) && value.weight() > 256;
        self.weight += value.weight() * if is_long { 8 } else { 1 };
        check_weight(self.weight).map(|()| value)
    }

    /// Call before starting a collection inside `depth` others.
    pub fn open(&mut self, depth: u32) -> Result<()> {
        if depth >= MAX_VALUE_DEPTH {
            return Err(EvalError::limit(format!("it nests more than {MAX_VALUE_DEPTH} deep")));
        }
        // Even a small collection takes far more memory than its text.
        self.weight += 128;
        check_weight(self.weight)
    }
}

fn decode(call: &Call, read: fn(&str) -> Result) -> Result {
    thread_local! {
        /// Each with the function that gave it.
        static DECODED: RefCell<Memo<(&'static str, Value)>> = RefCell::new(Memo::new(2 << 20));
    }
    let (function, text) = (call.function.name, call.text(0));
    call.host.spend(text.len() as u64 / 2)?;
    DECODED.with_borrow_mut(|decoded| match decoded.get(text) {
        Some((earlier, value)) if *earlier == function => Ok(value.clone()),
        _ => {
            let value = read(text)?;
            decoded.keep(text, (function, value.clone()), text.len() + value.weight() as usize);
            Ok(value)
        }
    })
}

fn encode(call: &Call, write: fn(&Value) -> Result<String>) -> Result {
    call.host.spend(call.args[0].weight() / 8)?;
    Ok(Value::string(&write(&call.args[0])?))
}

pub fn base64(bytes: &[u8]) -> Result {
    check_weight(bytes.len() as u64 / 3 * 4)?;
    Ok(Value::string(&BASE64.encode(bytes)))
}

pub fn from_base64(text: &str) -> Result<Vec<u8>> {
    BASE64.decode(text.replace(['\r', '\n'], "")).map_err(|_| invalid("the text is not base64"))
}

fn utf8(bytes: &[u8]) -> Result {
    str::from_utf8(bytes).map(Value::string).map_err(|_| invalid("the result is not UTF-8"))
}

fn gunzip(call: &Call) -> Result {
    let (packed, mut bytes) = (from_base64(call.text(0))?, Vec::new());
    let read =
        flate2::read::MultiGzDecoder::new(&*packed).take(MAX_WEIGHT + 1).read_to_end(&mut bytes);
    call.host.spend(bytes.len() as u64 / 16)?;
    read.map_err(|_| invalid("the data is not gzip"))?;
    check_weight(bytes.len() as u64)?;
    Ok(Value::string(&String::from_utf8_lossy(&bytes)))
}

fn url_encode(call: &Call) -> Result {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    map_text(call, |text| {
        percent_encoding::utf8_percent_encode(text, ESCAPED).to_string().replace(' ', "+")
    })
}

fn url_decode(call: &Call) -> Result {
    let text = call.text(0).replace('+', " ");
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if !text.split('%').skip(1).all(is_escape) {
        return Err(invalid("a % is not followed by two hexadecimal digits"));
    }
    Ok(Value::string(&percent_encoding::percent_decode_str(&text).decode_utf8_lossy()))
}

/// The web's names, which encoding_rs knows, differ from IANA's for the first three.
enum Charset {
    /// Each byte is the code point of its number, up to this one.
    Direct(u8),
    Utf16 {
        big_endian: bool,
        marked: bool,
    },
    Web(&'static Encoding),
}

/// `None` for a name that Terraform may know, though we do not.
fn charset(name: &str) -> Option<Charset> {
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "latin1" | "l1" | "ibm819" | "cp819" => {
            Charset::Direct(0xff)
        }
        "us-ascii" | "us" => Charset::Direct(0x7f),
        "utf-16" => Charset::Utf16 { big_endian: true, marked: true },
        "utf-16be" => Charset::Utf16 { big_endian: true, marked: false },
        "utf-16le" => Charset::Utf16 { big_endian: false, marked: false },
        // Any other label may stand for a wider character set on the web than it does for IANA.
        name => Encoding::for_label_no_replacement(name.as_bytes())
            .filter(|it| it.name().eq_ignore_ascii_case(name) || it.name().starts_with("ISO-8859"))
            .map(Charset::Web)?,
    })
}

fn unknown_charset(call: &Call) -> Result {
    const RARE_FAMILIES: [&str; 9] =
        ["ibm", "iso", "latin", "cs", "cp4", "cp8", "ebcdic", "hz-", "ms"];
    let name = call.text(1).to_ascii_lowercase();
    if !RARE_FAMILIES.iter().any(|family| name.starts_with(family)) {
        return Err(invalid("argument 2 must be the IANA name of a character set, like UTF-16LE"));
    }
    Ok(call.unknown_because(call.own_cause("names a character set that terraci does not know")))
}

fn text_encode(call: &Call) -> Result {
    let text = call.text(0);
    let bytes: Option<Vec<u8>> = match charset(call.text(1)) {
        None => return unknown_charset(call),
        Some(Charset::Direct(last)) => {
            text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last)).collect()
        }
        Some(Charset::Utf16 { big_endian, marked }) => {
            let units = marked.then_some(0xfeff).into_iter();
            let order = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
            Some(units.chain(text.encode_utf16()).flat_map(order).collect())
        }
        Some(Charset::Web(encoding)) => {
            let (bytes, _, unmappable) = encoding.encode(text);
            (!unmappable).then(|| bytes.into_owned())
        }
    };
    base64(&bytes.ok_or_else(|| invalid("the character set lacks one of the characters"))?)
}

fn text_decode(call: &Call) -> Result {
    let bytes = from_base64(call.text(0))?;
    let text: String = match charset(call.text(1)) {
        None => return unknown_charset(call),
        Some(Charset::Direct(last)) => {
            bytes.iter().map(|&byte| if byte <= last { byte.into() } else { '\u{fffd}' }).collect()
        }
        Some(Charset::Utf16 { marked: true, .. }) => encoding_rs::UTF_16BE.decode(&bytes).0.into(),
        Some(Charset::Utf16 { big_endian, .. }) => {
            let encoding = if big_endian { encoding_rs::UTF_16BE } else { encoding_rs::UTF_16LE };
            encoding.decode_without_bom_handling(&bytes).0.into()
        }
        Some(Charset::Web(encoding)) => {
            let text = encoding.decode_without_bom_handling(&bytes).0;
            // The web fills the gaps of these sets with control characters.
            let has_gaps = encoding.is_single_byte();
            text.replace(|c| has_gaps && matches!(c, '\u{80}'..='\u{9f}'), "\u{fffd}")
        }
    };
    if text.contains('\u{fffd}') {
        return Err(invalid("the data is not valid in that character set"));
    }
    Ok(Value::string(&text))
}
