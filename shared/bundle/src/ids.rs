//! Positions in a bundle's tables. To intern a value is to store it once and refer to it by its id.

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in its table.
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id!(
    /// An interned string.
    StrId
);
id!(
    /// An interned frame.
    FrameId
);
id!(
    /// A node of the stack tree: a frame and all its callers. A parent's id is less than its child's.
    StackId
);
id!(
    /// The interned machine code of a function.
    CodeId
);
id!(
    /// A position in a run's list of threads.
    ThreadId
);

impl StackId {
    /// The stack with no frames, which is the root of the tree.
    pub const EMPTY: Self = Self(0);
}
