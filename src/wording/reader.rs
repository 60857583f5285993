//! Who reads a hint.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    /// A person or a program that can run commands.
    Shell,
    /// A model that has our tools. Where no tool does the job, it too is told of the command.
    Tools,
}
