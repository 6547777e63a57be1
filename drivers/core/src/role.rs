//! ARIA's role names, which every platform maps its own widgets to.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

/// What an element is. [`Role::Text`], a run of text, is the one addition to ARIA.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Role {
    Alert, AlertDialog, Application, Article, Banner, Blockquote, Button, Caption, Cell, Checkbox,
    Code, ColumnHeader, Combobox, Complementary, ContentInfo, Definition, Dialog, Document, Feed,
    Figure, Form, Grid, GridCell, Group, Heading, Img, Link, List, Listbox, ListItem, Log, Main,
    Marquee, Math, Menu, MenuBar, MenuItem, MenuItemCheckbox, MenuItemRadio, Meter, Navigation,
    Note, Option, Paragraph, ProgressBar, Radio, RadioGroup, Region, Row, RowGroup, RowHeader,
    Scrollbar, Search, Searchbox, Separator, Slider, SpinButton, Status, Switch, Tab, Table,
    TabList, TabPanel, Term, Text, Textbox, Time, Timer, Toolbar, Tooltip, Tree, TreeGrid, TreeItem,
    #[default]
    #[serde(other)]
    Generic,
}

impl Role {
    /// Whether a person operates it.
    pub fn is_control(self) -> bool {
        use Role::*;
        matches!(
            self,
            Button
                | Checkbox
                | Combobox
                | Link
                | MenuItem
                | MenuItemCheckbox
                | MenuItemRadio
                | Option
                | Radio
                | Searchbox
                | Slider
                | SpinButton
                | Switch
                | Tab
                | Textbox
                | TreeItem
        )
    }

    /// Whether it lies over the page and asks for an answer.
    pub fn is_dialog(self) -> bool {
        matches!(self, Role::Dialog | Role::AlertDialog)
    }

    /// Whether a selector that asks for `wanted` accepts this role. Phones do not tell an alert
    /// dialog from any other, so `dialog` covers both and one flow serves every platform.
    pub(crate) fn serves_as(self, wanted: Role) -> bool {
        self == wanted || (self, wanted) == (Role::AlertDialog, Role::Dialog)
    }
}
