//! Values as text. The server reads many more forms; these are the ones with a single meaning.

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Splits `-12.34` at its point.
fn split_number(text: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = match text.split_once('.') {
        Some((whole, fraction)) => (whole, is_digits(fraction).then_some(fraction)?),
        None => (text, ""),
    };
    is_digits(whole.strip_prefix('-').unwrap_or(whole)).then_some((whole, fraction))
}

/// `-12.34` as its digits and how many follow the point: `(-1234, 2)`.
pub(super) fn parse_decimal(text: &str) -> Option<(i128, u8)> {
    let (whole, fraction) = split_number(text)?;
    let units: i128 = [whole, fraction].concat().parse().ok()?;
    // The server refuses a minus sign for an unsigned type, even on zero.
    (units != 0 || !text.starts_with('-')).then_some((units, fraction.len().try_into().ok()?))
}

/// Only a number that a float holds exactly: how the server rounds any other depends on the setting
/// `precise_float_parsing`.
pub(super) fn parse_float(text: &str) -> Option<f64> {
    let (units, scale @ ..=15) = parse_decimal(text)? else {
        return None;
    };
    let is_exact = units.unsigned_abs() <= 1 << 53 && units % 5_i128.pow(scale.into()) == 0;
    is_exact.then(|| units as f64 / 10_i64.pow(scale.into()) as f64)
}

/// The groups of `text` between dashes, if they have these lengths.
fn groups<const N: usize>(text: &str, lengths: [usize; N]) -> Option<[&str; N]> {
    let groups: [&str; N] = text.splitn(N, '-').collect::<Vec<_>>().try_into().ok()?;
    (groups.map(str::len) == lengths).then_some(groups)
}

pub(super) fn parse_uuid(text: &str) -> Option<u128> {
    let digits = groups(text, [8, 4, 4, 4, 12])?.concat();
    let is_hex = digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    u128::from_str_radix(&digits, 16).ok().filter(|_| is_hex)
}

pub(super) fn format_uuid(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    [
        &hex[..8],
        &hex[8..12],
        &hex[12..16],
        &hex[16..20],
        &hex[20..],
    ]
    .join("-")
}

/// `2024-02-29` as days since 1970.
pub(super) fn parse_date(text: &str) -> Option<i128> {
    let numbers =
        groups(text, [4, 2, 2])?.map(|group| group.parse().ok().filter(|_| is_digits(group)));
    let [Some(year @ 1..), Some(month @ 1..=12), Some(day @ 1..)] = numbers else {
        return None;
    };
    let days = month_start(year, month) + day - 1;
    (days < month_start(year, month + 1)).then_some(days)
}

pub(super) fn format_date(days: i128) -> String {
    // A first guess that is never early, for the few centuries that a Date32 spans.
    let (mut year, mut month) = (1970 + days.div_euclid(365) + 1, 12);
    while month_start(year, 1) > days {
        year -= 1;
    }
    while month_start(year, month) > days {
        month -= 1;
    }
    format!(
        "{year:04}-{month:02}-{:02}",
        days - month_start(year, month) + 1
    )
}

/// Days from 1970 to the first of a month. Month 13 is the next January.
fn month_start(year: i128, month: i128) -> i128 {
    // Counted from March, a year ends with its leap day.
    let (year, month) = if month > 2 {
        (year, month - 3)
    } else {
        (year - 1, month + 9)
    };
    const DAYS_BEFORE_1970: i128 = 719_468;
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 - DAYS_BEFORE_1970
}
