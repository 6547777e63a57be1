//! An Adaptive Card for the webhook of a Teams workflow.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::Api;
use super::{Settings, Writes, title_of};
use crate::input_error::InputError;

pub const WEBHOOK: &str = "TEAMS_WEBHOOK_URL";
/// Teams refuses a message of over 28 KB.
const MOST_BYTES: usize = 20_000;

pub struct Teams(Api);

pub struct Card {
    pub title: String,
    /// `good`, `warning` or `attention`.
    pub colour: &'static str,
    pub lines: Vec<String>,
    /// Titles and addresses.
    pub links: Vec<(String, String)>,
}

/// A `TextRun` takes no Markdown, but it would fill in `{{DATE(…)}}`.
fn line(words: &str, mut style: Value) -> Value {
    style["type"] = "TextRun".into();
    style["text"] = title_of(words, 500).replace("{{", "{\u{200b}{").into();
    json!({ "type": "RichTextBlock", "spacing": "small", "inlines": [style] })
}

impl Card {
    fn in_json(&self) -> Value {
        let style = json!({ "weight": "bolder", "size": "medium", "color": self.colour });
        let (mut body, mut bytes) = (vec![line(&self.title, style)], 0);
        for (position, words) in self.lines.iter().enumerate() {
            let block = line(words, json!({}));
            bytes += block.to_string().len();
            if bytes > MOST_BYTES {
                body.push(line(&format!("and {} more", self.lines.len() - position), json!({})));
                break;
            }
            body.push(block);
        }
        let actions =
            self.links.iter().take(6).map(
                |(title, url)| json!({ "type": "Action.OpenUrl", "title": title, "url": url }),
            );
        json!({
            "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
            "type": "AdaptiveCard",
            "version": "1.4",
            "body": body,
            "actions": actions.collect::<Vec<_>>(),
        })
    }
}

impl Teams {
    /// None without a webhook.
    pub fn connect(settings: Settings<'_>, writes: &Writes) -> Result<Option<Self>, InputError> {
        let Some(address) = settings.address(WEBHOOK)? else { return Ok(None) };
        let mut api = Api::new("Teams", address.clone(), settings, writes)?;
        let values: Vec<String> = address.query_pairs().map(|(_, value)| value.into()).collect();
        let parts = values.iter().map(String::as_str).chain(address.path().split('/'));
        let telling = parts.filter(|part| part.len() >= 16).chain([address.as_str()]);
        api.signs_in_with(WEBHOOK, &telling.collect::<Vec<_>>());
        Ok(Some(Self(api)))
    }

    pub async fn post(&self, card: &Card) -> anyhow::Result<()> {
        let attachment = json!({ "contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card.in_json() });
        let message = json!({ "type": "message", "attachments": [attachment] });
        self.0.emit("post a notice", self.0.request(Method::POST, &[]).json(message)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_of_many_long_lines_stays_within_the_limit() {
        let lines = vec!["한".repeat(2000); 300];
        let card = Card { title: lines[0].clone(), colour: "good", lines, links: Vec::new() };
        let text = card.in_json().to_string();
        assert!(text.len() < 28_000 && text.contains(" more"), "{}", text.len());
    }
}
