//! Metadata, which holds the places in the source and the settings of loops.
//!
//! The user's files are told from libraries' by having relative paths.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter, Write};
use std::sync::Arc;

/// The 7 of `!7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(usize);

impl Node {
    pub(super) fn parse(word: &str) -> Option<Self> {
        word.strip_prefix('!')?.parse().ok().map(Self)
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "!{}", self.0)
    }
}

/// Most of a module's text is here, and little of it is looked at, so it is not parsed beforehand.
#[derive(Clone, Default)]
pub struct Metadata {
    /// What follows each `!7 = `.
    nodes: Arc<Vec<String>>,
    /// Lines such as `!llvm.ident = ..`.
    named: String,
}

impl Metadata {
    pub(super) fn read(&mut self, line: &str) {
        let (name, text) = line.split_once(' ').unwrap_or_default();
        let Some(Node(number)) = Node::parse(name) else { return self.named.extend([line, "\n"]) };
        let nodes = Arc::make_mut(&mut self.nodes);
        nodes.resize(nodes.len().max(number + 1), String::new());
        nodes[number] = with_whole_path(text).unwrap_or_else(|| text[2..].to_owned());
    }

    /// Writes `code`, and then the nodes that it uses. They are numbered in order of use, so that
    /// the text does not depend on what else the module once had.
    pub(super) fn write(&self, code: String, f: &mut Formatter) -> fmt::Result {
        let (mut numbers, mut order) = (fnv::FnvHashMap::default(), Vec::new());
        let (mut rest, mut out, mut written) = (&*(code + &self.named), String::new(), 0);
        loop {
            while let Some(at) = rest.bytes().position(|it| it == b'!' || it == b'"') {
                let (before, after) = rest.split_at(at + 1);

                let length = match before.ends_with('"') {
                    true => after.find('"').map(|it| it + 1),
                    false => after.bytes().position(|it| !it.is_ascii_digit()),
                };
                let word = &after[..length.unwrap_or(after.len())];
                (out, rest) = (out + before, &after[word.len()..]);
                let Ok(node) = word.parse::<usize>() else {
                    out += word;
                    continue;
                };
                let number = *numbers.entry(node).or_insert(order.len());
                order.extend((number == order.len()).then_some(node));
                write!(out, "{number}")?;
            }
            out += rest;
            let Some(&node) = order.get(written) else { return writeln!(f, "{out}") };
            write!(out, "\n!{written} = ")?;
            (rest, written) = (&self.nodes[node], written + 1);
        }
    }

    pub fn field(&self, node: Node, name: &str) -> Option<&str> {
        let text = self.nodes.get(node.0)?;
        let mut after = text.match_indices(name).map(|(at, _)| &text[at + name.len()..]);
        let value = after.find_map(|it| it.strip_prefix(": "))?;
        value.strip_prefix('"').map_or(value.split([',', ')']).next(), |it| it.split('"').next())
    }

    fn link(&self, node: Node, name: &str) -> Option<Node> {
        Node::parse(self.field(node, name)?)
    }

    /// A location, and then those of the calls that it was inlined through.
    pub fn frames(&self, location: Option<Node>) -> impl Iterator<Item = Node> {
        std::iter::successors(location, |&location| self.link(location, "inlinedAt"))
    }

    /// The names of the function that a location is in, and of the items round that, up to its crate.
    pub fn path(&self, location: Node) -> impl Iterator<Item = &str> {
        let scopes = std::iter::successors(Some(location), |&scope| self.link(scope, "scope"));
        scopes.filter_map(|scope| self.field(scope, "name"))
    }

    /// The name of the function that a location is in, without its type parameters.
    pub fn name(&self, location: Node) -> Option<&str> {
        self.path(location).next()?.split('<').next()
    }

    pub fn file(&self, location: Node) -> Option<&str> {
        self.field(self.link(self.link(location, "scope")?, "file")?, "filename")
    }

    pub fn is_users(&self, location: Node) -> bool {
        self.file(location).is_some_and(|file| !file.starts_with('/'))
            && self.field(location, "line") != Some("0")
    }

    /// The innermost of a location's frames that is the user's, or else the location itself.
    pub fn users(&self, location: Option<Node>) -> Option<Node> {
        self.frames(location).find(|&frame| self.is_users(frame)).or(location)
    }

    /// The `file:line` of [`users`](Self::users).
    pub fn place(&self, location: Option<Node>) -> Option<String> {
        let location = self.users(location)?;
        Some(format!("{}:{}", self.file(location)?, self.field(location, "line")?))
    }

    /// A line for a message that points at that place. Nothing if it is unknown.
    pub fn arrow(&self, location: Option<Node>) -> String {
        self.place(location).map(|place| format!("\n  --> {place}")).unwrap_or_default()
    }

    /// Adds a node for a loop. Each setting is a name in quotes, and perhaps a value.
    pub fn add_loop(&mut self, settings: &[&str]) -> Node {
        let (node, settings) =
            (Node(self.nodes.len()), settings.iter().map(|it| format!(", !{{!{it}}}")));
        Arc::make_mut(&mut self.nodes)
            .push(format!("distinct !{{{node}{}}}", String::from_iter(settings)));
        node
    }

    /// Adds a location that is like another but for its column.
    pub fn with_column(&mut self, location: Node, column: u16) -> Node {
        let old = self.field(location, "column").map(|it| format!(" column: {it},"));
        let (copy, new) = (self.copy(location), format!(" column: {column}, scope:"));
        let text = &mut Arc::make_mut(&mut self.nodes)[copy.0];
        *text = text.replace(&format!("{} scope:", old.unwrap_or_default()), &new);
        copy
    }

    /// Copies the node of a function, since no two may have the same, and gives the copy.
    pub(super) fn copy(&mut self, node: Node) -> Node {
        let text = self.nodes[node.0].clone();
        Arc::make_mut(&mut self.nodes).push(text);
        Node(self.nodes.len() - 1)
    }

    /// What stands for a location or a scope in a function's copy. `copies` starts with that function.
    pub(super) fn moved(&mut self, node: Node, copies: &mut HashMap<Node, Node>) -> Node {
        if let Some(&copy) = copies.get(&node) {
            return copy;
        }
        let link = |field| Some((field, self.link(node, field)?));
        let Some((field, outer)) = link("inlinedAt").or(link("scope")) else { return node };
        let (new, copy) = (self.moved(outer, copies), self.copy(node));
        let text = &mut Arc::make_mut(&mut self.nodes)[copy.0];
        *text = text.replace(&format!("{field}: {outer}"), &format!("{field}: {new}"));
        copies.insert(node, copy);
        copy
    }

    /// Renames a setting of loops, where it has a value.
    pub fn rename_setting(&mut self, old: &str, new: &str) {
        let [old, new] = [old, new].map(|name| format!("!{{!{name}, "));
        let settings = Arc::make_mut(&mut self.nodes).iter_mut().filter(|it| it.starts_with(&old));
        settings.for_each(|text| text.replace_range(..old.len(), &new));
    }
}

/// A file's node, with one path and no checksum. rustc splits some paths at the package's folder,
/// and only the second part would reach the PTX.
fn with_whole_path(node: &str) -> Option<String> {
    let mut strings = node.strip_prefix("= !DIFile(filename: \"")?.split('"').step_by(2);
    let (file, directory) = (strings.next()?, strings.next()?);
    let is_whole = directory.is_empty() || file.starts_with('/');
    let path = if is_whole { file.to_owned() } else { format!("{directory}/{file}") };
    // LLVM writes a Windows path's `\` twice.
    Some(format!("!DIFile(filename: \"{}\", directory: \"\")", path.replace("\\\\", "/")))
}
