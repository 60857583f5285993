//! The writers' lock, which is held in turns and given up before anything slow.
//!
//! A write is safe without it, since the branch moves by compare-and-swap. The turn spares writers
//! from deciding again and again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Lock;

#[derive(Default)]
pub struct Turn {
    lock: RefCell<Option<Rc<Lock>>>,
    is_kept: Cell<bool>,
}

impl Turn {
    pub fn held(&self) -> Option<Rc<Lock>> {
        self.lock.borrow().clone()
    }

    pub fn begin(&self, lock: Lock) -> Rc<Lock> {
        Rc::clone(self.lock.borrow_mut().insert(Rc::new(lock)))
    }

    /// From now until it ends, the turn is not given up.
    pub fn keep(&self) {
        self.is_kept.set(true);
    }

    /// Lets other writers go first. Starting a process always does this.
    pub fn give_way(&self) {
        if !self.is_kept.get() {
            self.lock.take();
        }
    }

    pub fn end(&self) {
        self.is_kept.set(false);
        self.lock.take();
    }
}
