//! Comparing names.

/// `==` without the call to `memcmp`, which would cost more than comparing a short name.
#[inline(always)]
pub(super) fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len()
        && match left.len() {
            8..=16 => same_ends::<8>(left, right),
            17..=32 => same_ends::<16>(left, right),
            4..8 => same_ends::<4>(left, right),
            2..4 => same_ends::<2>(left, right),
            0..2 => left.first() == right.first(),
            _ => {
                let mut chunks = left.as_chunks::<16>().0.iter().zip(right.as_chunks::<16>().0);
                same_ends::<16>(left, right) && chunks.all(|(left, right)| left == right)
            }
        }
}

#[inline(always)]
fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
    (left.first_chunk::<N>() == right.first_chunk())
        & (left.last_chunk::<N>() == right.last_chunk())
}

#[cfg(test)]
mod tests {
    use super::same_bytes;

    #[test]
    fn every_byte_of_a_name_is_compared() {
        for length in 0..70 {
            let name = vec![b'a'; length];
            assert!(same_bytes(&name, &name.clone()) && !same_bytes(&name, &[b'a'; 70]));
            for changed in 0..length {
                let mut other = name.clone();
                other[changed] = b'b';
                assert!(!same_bytes(&name, &other));
            }
        }
    }
}
