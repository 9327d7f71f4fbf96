//! The tables with which one thread finds its records. Nothing here is shared.

mod calls;
mod guest;
mod metrics;
mod passes;
mod slowest;
mod timeline;
mod values;

pub(crate) use calls::Calls;
pub(crate) use guest::Guest;
pub(crate) use metrics::Metrics;
pub(crate) use passes::Passes;
pub(crate) use slowest::forget_slowest;

/// The place of `index` in a sparse table, which grows to have one.
fn place<T>(table: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if table.len() <= index {
        table.resize_with(index + 1, || None);
    }
    &mut table[index]
}

/// `==` for short names, without the call to `memcmp` that would cost more than the comparison.
#[inline(always)]
fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        (left.first_chunk::<N>() == right.first_chunk())
            & (left.last_chunk::<N>() == right.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            4..8 => same_ends::<4>(left, right),
            8..16 => same_ends::<8>(left, right),
            16..=32 => same_ends::<16>(left, right),
            _ => left == right,
        }
}

#[cfg(test)]
mod tests {
    use super::same_bytes;

    #[test]
    fn every_byte_of_a_name_is_compared() {
        for length in 0..40 {
            let name = vec![b'a'; length];
            assert!(same_bytes(&name, &name.clone()) && !same_bytes(&name, &[b'a'; 40]));
            for changed in 0..length {
                let mut other = name.clone();
                other[changed] = b'b';
                assert!(!same_bytes(&name, &other));
            }
        }
    }
}
