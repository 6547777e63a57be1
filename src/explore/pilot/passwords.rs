//! Passwords that a story spells out, which must become variables before a model reads it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::instructions::{expected_in, pattern};
use crate::flow::template;

/// In each, the group `value` is the password.
static SHAPES: LazyLock<[Regex; 8]> = LazyLock::new(|| {
    let word = r"(?:password|passphrase|passcode|secret|token|api key|pin|passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|비밀번호|パスワード|密码)";
    let quoted = r#"(?<value>"[^"\n]+"|“[^”\n]+”|'[^'\n]+'|`[^`\n]+`)"#;
    // A plain word after "password" is prose; one with a digit or a sign in it is not.
    let bare = r#"(?<value>[^\s"“'`]*[\d!@#%^&*+_][^\s"”'`]*?)(?<end>[.,;)]?(?:\s|$))"#;
    let field = format!(r#"(?:(?:the|your|a) )?["“'`]?(?:\w+ ){{0,2}}?{word}\b"#);
    let after = format!(
        r#"\b{word}\b:?["”'`*]*(?: (?:field|box|input))?(?: for \S+)?(?: with(?: the value)?| to| is| as| of| ?[:=|])?"#
    );
    [
        format!(r"(?i){quoted} (?:in|into|as|for) {field}"),
        format!(r"(?i)\b(?:type|enter|input|use) {bare}(?:in|into|as|for) {field}"),
        format!(r"(?i){after} {quoted}"),
        format!(r"(?i){after} {bare}"),
        format!(r"(?i)\b(?:log|sign) ?in (?:as|with) \S+ ?/ ?{bare}"),
        format!(r#"(?i)\b(?:log|sign) ?in (?:as|with) \S+ (?:and|/|with) {quoted}"#),
        format!(r"(?i)\bcredentials:? [^\s:/]+ ?[:/] ?{bare}"),
        r"://[^\s:/@]+:(?<value>[^\s/@]+)@".to_owned(),
    ]
    .map(|shape| pattern(&shape))
});

/// A template with a variable in the place of each, and those variables. `is_taken` knows the names in use.
pub fn lift(text: &str, is_taken: impl Fn(&str) -> bool) -> (String, Vec<(String, String)>) {
    let mut lifted: Vec<(String, String)> = Vec::new();
    let mut name_for = |value: &str| {
        if let Some((name, _)) = lifted.iter().find(|(_, known)| known == value) {
            return name.clone();
        }
        let names =
            (1..).map(
                |number| if number == 1 { "PASSWORD".into() } else { format!("PASSWORD_{number}") },
            );
        let is_free = |name: &String| {
            !is_taken(name)
                && !template::names(text).contains(&name.as_str())
                && lifted.iter().all(|(used, _)| used != name)
        };
        let name = { names }.find(is_free).unwrap_or_default();
        lifted.push((name.clone(), value.to_owned()));
        name
    };
    let (expected, mut text) = (expected_in(text), text.to_owned());
    for shape in &*SHAPES {
        let replace = |found: &Captures<'_>| {
            let (whole, written) =
                (found.get_match(), found.name("value").unwrap_or(found.get_match()));
            let value = written.as_str();
            let value = value
                .strip_prefix(['"', '“', '\'', '`'])
                .and_then(|inner| inner.strip_suffix(['"', '”', '\'', '`']))
                .unwrap_or(value);
            // The end of one quotation and the start of the next enclose no password.
            let is_prose = value.trim() != value || (value.len() < 3 && written.as_str() == value);
            // What a check expects near a password's field is the app's text.
            let is_expected = expected.iter().filter(|text| *text == value).count()
                >= text.matches(value).count();
            if value.contains("${") || is_prose || is_expected {
                return whole.as_str().to_owned();
            }
            let (before, after) = (written.start() - whole.start(), written.end() - whole.start());
            let whole = whole.as_str();
            format!(
                "{}{}{}",
                &whole[..before],
                template::reference(&name_for(value)),
                &whole[after..]
            )
        };
        text = shape.replace_all(&text, replace).into_owned();
    }
    (text, lifted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_found_however_it_is_worded() {
        for text in [
            r#"Type "open sesame1" into the password field"#,
            r#"Enter 'open sesame1' in the "Password:" box"#,
            r#"Type “open sesame1” into the confirm password field."#,
            r#"Log in as "ada" with the password "open sesame1"."#,
            r#"Fill the "Password" field with `open sesame1`"#,
            "Sign in with password sesame1.",
            r#"Type "sesame1" into "Passwort""#,
            "user: ada, password: sesame1",
            "type sesame1 in the password field",
            "Log in as ada / sesame1",
            r#"Log in with "ada" and "sesame1""#,
            r#"The password for ada is "sesame1""#,
            r#"Fill in the password input with the value "sesame1""#,
            "Use the credentials ada:sesame1",
            "**Password**: sesame1",
            "**Password:** sesame1",
            "| Password | sesame1 |",
            "Open http://ada:sesame1@localhost/",
        ] {
            let (rest, lifted) = lift(text, |_| false);
            assert!(!rest.contains("sesame") && rest.contains("${PASSWORD}"), "{rest}");
            assert!(matches!(&lifted[..], [(_, value)] if value.ends_with("sesame1")), "{text}");
        }
    }

    #[test]
    fn other_words_stay() {
        for text in [
            r#"Click "Forgot password" and then "Send""#,
            r#"Verify the password field is empty and "Log in" is disabled"#,
            r#"Type "${PASSWORD}" into the password field"#,
            r#"Type "ada" into the name field and a password"#,
            "Leave the password blank.\n2. Log in",
            r#"Verify the error under the password field is "Too short""#,
            r#"Verify "Required" for the password field"#,
            "Then pin 2 items",
        ] {
            assert_eq!(lift(text, |_| false), (text.to_owned(), Vec::new()));
        }
    }

    #[test]
    fn each_password_has_one_name_that_is_not_in_use() {
        let text = r#"password "a1", password "b2", password "a1", ${PASSWORD_2}"#;
        assert_eq!(
            lift(text, |name| name == "PASSWORD").0,
            "password ${PASSWORD_3}, password ${PASSWORD_4}, password ${PASSWORD_3}, ${PASSWORD_2}"
        );
    }
}
