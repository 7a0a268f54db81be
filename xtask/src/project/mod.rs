//! The ways in: `cargo xtask new`, `add` and `update`.
//!
//! The *template* is this repository, and a *project* is a user's workspace. A project has two parts:
//! files from [`starter`], which are the user's from then on, and the template's crates, which
//! [`update`] replaces. Those come from a [`source`]: git, or [`copies`] in a folder of the project.
//! The [`record`] says which, and at what revision.

pub mod add;
mod changes;
mod copies;
mod destination;
pub mod files;
mod lock;
pub mod manifest;
mod name;
pub mod new;
mod record;
pub mod source;
pub mod starter;
pub mod update;
mod workspace;
