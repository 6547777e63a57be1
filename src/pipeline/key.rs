//! Finds a ticket's key, such as `PROJ-123`, among other words.

use std::sync::LazyLock;

use regex::Regex;

/// What stands before a hyphen and a number in the names of standards, ciphers, licences and the like.
const NO_PROJECTS: &str = "AC ADR AES AGPL ANSI APACHE ARM ASCII BASE BCP BLAKE BLAKE2B BLAKE2S BSD CAMELLIA CC COVID CP CRC CVE \
    CWE DIN ECMA ES ES6 EUC FIPS GB GH GHSA GMT GPL GPT HMAC HTML HTTP IEC IEEE IPV ISO JDK JEP JIS JSR KOI8 LATIN LGPL MD MPEG \
    MPL NIST OWASP PBKDF2 PEP PKCS PR PSR RFC RIPEMD RSA RUSTSEC SHA SHA1 SHA2 SHA3 SHAKE SOC SSL TLS UCS USB UTC UTF WCAG \
    WINDOWS X86 H1 H2 Q1 Q2 Q3 Q4 IE OAUTH RC";

/// The first in `text`. With `projects`, only theirs count, and in any case.
pub fn find(text: &str, projects: &[String]) -> Option<String> {
    static SHAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([A-Za-z0-9_]+)-([0-9]+)").expect("the pattern is valid"));
    // A template's hints, ids, and fiscal years.
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?s)<!--.*?-->|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})|\bFY[0-9]{2,4}-",
        )
        .expect("the pattern is valid")
    });
    let text = &NOISE.replace_all(text, " ");
    SHAPE.captures_iter(text).find_map(|found| {
        let (word, number, rest) = (&found[1], &found[2], &text[found.get_match().end()..]);
        // The rest of a version, a date or a hash.
        let goes_on = rest.starts_with(|c: char| c.is_ascii_alphanumeric())
            || rest
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let mut tails =
            [word].into_iter().chain(word.match_indices('_').map(|(at, _)| &word[at + 1..]));
        let project = match projects {
            [] => tails.find(|tail| is_a_project(tail)).filter(|tail| {
                let last = tail.rsplit('_').next().unwrap_or_default();
                !NO_PROJECTS.split(' ').any(|name| name == last)
            }),
            known => tails.find(|tail| known.iter().any(|name| name.eq_ignore_ascii_case(tail))),
        };
        project
            .filter(|_| !goes_on && !number.starts_with('0'))
            .map(|project| format!("{}-{number}", project.to_uppercase()))
    })
}

fn is_a_project(word: &str) -> bool {
    word.len() >= 2
        && word.starts_with(|c: char| c.is_ascii_uppercase())
        && !word.contains(|c: char| c.is_ascii_lowercase())
}

/// `text` in capitals, if all of it has the shape of a key.
pub fn whole(text: &str) -> Option<String> {
    let key = text.to_ascii_uppercase();
    let (project, _) = key.split_once('-').filter(|(project, _)| is_a_project(project))?;
    find(&key, &[project.to_owned()]).filter(|found| *found == key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_told_from_what_looks_like_one() {
        for (text, expected) in [
            ("TA-1607: Fix login", "TA-1607"),
            ("feature/TA-1607-fix-login", "TA-1607"),
            ("feature/TA-16-2fa", "TA-16"),
            ("fix_PROJ-1_again", "PROJ-1"),
            ("[MY_APP2-30] x", "MY_APP2-30"),
            ("See https://acme.atlassian.net/browse/SHOP-7.", "SHOP-7"),
            ("로그인PROJ-5을 수정", "PROJ-5"),
            ("Use UTF-8 and SHA-256 for SHOP-9 and SHOP-10", "SHOP-9"),
            (
                "UTF-16, ISO-8859-1, RFC-7231, CVE-2024-3094, AES-256-GCM, HMAC-SHA-1, X86-64, USE_UTF-8",
                "",
            ),
            ("NODE-20.1 PROJ-12abc PROJ-007 PROJ-0 A-1 Proj-1 xPROJ-1 9AB-1 PROJ-", ""),
            ("dependabot/npm/lodash-4", ""),
            (
                "<!-- e.g. ABC-123\n-->Q3-2025 FY24-25 RC-1 550E8400-E29B-4114-A716-446655440000 PROJ-2",
                "PROJ-2",
            ),
            ("PROJ-١٢", ""),
        ] {
            assert_eq!(find(text, &[]).unwrap_or_default(), expected, "{text}");
        }
    }

    #[test]
    fn known_projects_are_the_only_ones_and_have_any_case() {
        let known = ["pr".to_owned()];
        assert_eq!(find("SHOP-1 feature/pr-12-x", &known).as_deref(), Some("PR-12"));
        assert_eq!(find("SHOP-1 expr-2", &known), None);
        assert_eq!(whole("shop-12").as_deref(), Some("SHOP-12"));
        assert_eq!([whole("SHOP-12.md"), whole("a/SHOP-12"), whole("\"-1")], [None, None, None]);
    }
}
