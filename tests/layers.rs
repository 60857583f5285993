//! The shape of the source: imports point down the layers, no files import each other, and only doors name commands.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// Top first, as in docs/code-map.md. A module may import those on later lines.
const LAYERS: &[&[&str]] = &[
    &["cli"],
    &["mcp", "web", "api", "agents"],
    &["service"],
    &["run"],
    &["tools", "forge"],
    &["ops"],
    &["context"],
    &["workspace"],
    &["hooks", "import", "insight"],
    &["rules"],
    &["format", "git"],
    &["wording", "progress", "platform", "http"],
    &["error"],
];

/// These speak to a reader, so they may word hints and name commands.
const DOORS: &[&str] = &["cli", "mcp", "web", "api", "agents", "tools", "wording"];

/// A module, or an item in one, from the crate's root.
type Name = Vec<String>;

/// What one file says about other files.
#[derive(Default)]
struct Source {
    /// What each name that it imports stands for, as written.
    imports: BTreeMap<String, Name>,
    /// The paths that its own code relies on. A re-export is none of them.
    uses: Vec<Name>,
    /// Its string literals.
    texts: Vec<String>,
}

impl Source {
    fn read_use(&mut self, tree: &syn::UseTree, mut path: Name, is_reexport: bool) {
        let (name, alias) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(&step.tree, path, is_reexport);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|item| self.read_use(item, path.clone(), is_reexport));
            }
            syn::UseTree::Glob(_) => return self.uses.push(path),
            syn::UseTree::Name(leaf) => (leaf.ident.to_string(), None),
            syn::UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name);
        }
        self.imports
            .insert(alias.unwrap_or(path.last().unwrap().clone()), path.clone());
        if !is_reexport {
            self.uses.push(path);
        }
    }
}

impl Visit<'_> for Source {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.read_use(
            &item.tree,
            Name::new(),
            !matches!(item.vis, syn::Visibility::Inherited),
        );
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.uses.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// Doc comments are attributes.
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.texts.push(literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.texts.push(call.tokens.to_string());
    }
}

struct Crate(BTreeMap<Name, Source>);

impl Crate {
    fn read() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut modules = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root) {
            let path = entry.unwrap().path().to_owned();
            let relative = path.strip_prefix(&root).unwrap().with_extension("");
            let mut name: Name = relative
                .iter()
                .map(|part| part.to_str().unwrap().to_owned())
                .collect();
            name.retain(|part| part != "mod" && part != "lib");
            let is_rust = path.extension().is_some_and(|extension| extension == "rs");
            if !is_rust
                || name
                    .iter()
                    .any(|part| ["bin", "tests", "properties"].contains(&part.as_str()))
            {
                continue;
            }
            let mut source = Source::default();
            source.visit_file(&syn::parse_file(&fs::read_to_string(&path).unwrap()).unwrap());
            modules.insert(name, source);
        }
        Self(modules)
    }

    /// The module that defines what a path names, or `None` for another crate's.
    fn definer(&self, from: &Name, path: &[String]) -> Option<Name> {
        let mut module = from.clone();
        for (position, segment) in path.iter().enumerate() {
            let child = [module.as_slice(), std::slice::from_ref(segment)].concat();
            let imported = self.0[&module]
                .imports
                .get(segment)
                .filter(|target| target[0] != *segment);
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    return match imported {
                        Some(target) => {
                            self.definer(&module, &[target, &path[position + 1..]].concat())
                        }
                        None => (position > 0).then_some(module),
                    };
                }
            }
        }
        Some(module)
    }

    fn imports_of(&self, module: &Name) -> BTreeSet<Name> {
        let definers = self.0[module]
            .uses
            .iter()
            .filter_map(|path| self.definer(module, path));
        definers
            .filter(|definer| definer != module && !definer.is_empty())
            .collect()
    }
}

fn layer(module: &Name) -> usize {
    let found = LAYERS
        .iter()
        .position(|layer| layer.contains(&module[0].as_str()));
    found.unwrap_or_else(|| panic!("{} is in no layer", module[0]))
}

#[test]
fn imports_point_down_the_layers() {
    let source = Crate::read();
    let mut wrong = Vec::new();
    for module in source.0.keys().filter(|module| !module.is_empty()) {
        for imported in source
            .imports_of(module)
            .iter()
            .filter(|imported| imported.first() != module.first())
        {
            let is_wording_below_the_doors =
                imported[0] == "wording" && !DOORS.contains(&module[0].as_str());
            if layer(imported) <= layer(module) || is_wording_below_the_doors {
                wrong.push(format!(
                    "{} imports {}",
                    module.join("::"),
                    imported.join("::")
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The shortest chain of imports from a module back to itself.
fn cycle_through(start: &Name, imports: &BTreeMap<&Name, BTreeSet<Name>>) -> Option<Vec<Name>> {
    let mut chains = std::collections::VecDeque::from([vec![start.clone()]]);
    let mut seen = BTreeSet::new();
    while let Some(chain) = chains.pop_front() {
        for next in &imports[chain.last().unwrap()] {
            if next == start {
                return Some(chain);
            }
            if seen.insert(next) {
                chains.push_back([chain.as_slice(), std::slice::from_ref(next)].concat());
            }
        }
    }
    None
}

#[test]
fn no_files_import_each_other() {
    let source = Crate::read();
    let imports: BTreeMap<_, _> = source
        .0
        .keys()
        .map(|module| (module, source.imports_of(module)))
        .collect();
    let mut cycles = BTreeSet::new();
    for mut cycle in source
        .0
        .keys()
        .filter_map(|module| cycle_through(module, &imports))
    {
        let first = (0..cycle.len())
            .min_by_key(|position| &cycle[*position])
            .unwrap();
        cycle.rotate_left(first);
        cycles.insert(Vec::from_iter(cycle.iter().map(|module| module.join("::"))).join(" -> "));
    }
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn only_the_doors_name_commands() {
    let mut wrong = Vec::new();
    for (module, source) in Crate::read().0 {
        if module
            .first()
            .is_some_and(|top| !DOORS.contains(&top.as_str()))
        {
            let named = source
                .texts
                .iter()
                .filter(|text| text.contains("git runnrr "));
            wrong.extend(named.map(|text| format!("{}: {text}", module.join("::"))));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
