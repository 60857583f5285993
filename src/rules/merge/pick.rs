//! The three-way choice for one value.

pub(super) enum Pick {
    Ours,
    Theirs,
    /// Both sides changed it, differently.
    Neither,
}

pub(super) fn pick<T: PartialEq>(base: T, ours: T, theirs: T) -> Pick {
    if ours == base || ours == theirs {
        Pick::Theirs
    } else if theirs == base {
        Pick::Ours
    } else {
        Pick::Neither
    }
}
