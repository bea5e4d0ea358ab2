//! Typed ids and the dense tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// A typed index. Declare one with [`id!`](crate::id).
pub trait Id: Copy {
    /// The id at a position.
    fn new(index: usize) -> Self;
    /// The id's position.
    fn index(self) -> usize;
}

/// Declares a type that implements [`Id`].
#[macro_export]
macro_rules! id {
    ($(#[$doc:meta])* $vis:vis struct $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::Id for $name {
            #[inline(always)]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline(always)]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

/// Owns items and hands out their ids. Items are never removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arena<I, T> {
    items: Vec<T>,
    id: PhantomData<I>,
}

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> Arena<I, T> {
    /// Adds an item.
    pub fn push(&mut self, item: T) -> I {
        self.items.push(item);
        I::new(self.items.len() - 1)
    }

    /// The item, if the id is one of this arena's.
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The ids that exist now, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.items.len()).map(I::new)
    }

    /// The items with their ids, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.items.iter().enumerate().map(|(index, item)| (I::new(index), item))
    }

    /// The items, in order.
    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.items.iter()
    }

    /// The items, in order.
    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.items.iter_mut()
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, id: I) -> &T {
        &self.items.as_slice()[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    #[inline(always)]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items.as_mut_slice()[id.index()]
    }
}

/// A map from ids, stored densely. The compiler runs unoptimised, where hashing is slow.
#[derive(Clone, Debug)]
pub struct IdMap<I, T> {
    items: Vec<Option<T>>,
    id: PhantomData<I>,
}

impl<I, T> Default for IdMap<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), id: PhantomData }
    }
}

impl<I: Id, T> IdMap<I, T> {
    /// The entry for an id.
    #[inline(always)]
    pub fn get(&self, id: I) -> Option<&T> {
        let items = self.items.as_slice();
        if id.index() < items.len() { items[id.index()].as_ref() } else { None }
    }

    /// The place of an id's entry.
    pub fn entry(&mut self, id: I) -> &mut Option<T> {
        if id.index() >= self.items.len() {
            self.items.resize_with(id.index() + 1, || None);
        }
        &mut self.items.as_mut_slice()[id.index()]
    }

    /// Sets an entry and returns the one before.
    pub fn insert(&mut self, id: I, item: T) -> Option<T> {
        self.entry(id).replace(item)
    }

    /// Takes an entry out.
    pub fn remove(&mut self, id: I) -> Option<T> {
        self.items.get_mut(id.index())?.take()
    }
}

impl<I: Id, T> Index<I> for IdMap<I, T> {
    type Output = T;
    #[track_caller]
    fn index(&self, id: I) -> &T {
        self.get(id).expect("no entry for this id")
    }
}
