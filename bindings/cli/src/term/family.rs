//! Puts children under their parents.

/// Takes each row's parent, most urgent row first, and gives each row and its depth in the order in
/// which to show them. A family stands where its most urgent member did, and so does each branch.
///
/// Nothing here recurses, since a chain of parents may be as long as the table.
pub fn arrange(parents: &[Option<usize>]) -> Vec<(usize, usize)> {
    let mut roots = Vec::new();
    let mut children = vec![Vec::new(); parents.len()];
    let mut placed_by = vec![None; parents.len()];
    for first in 0..parents.len() {
        let mut next = Some(first);
        while let Some(row) = next.filter(|&row| placed_by[row].is_none()) {
            placed_by[row] = Some(first);
            // A parent that this climb has passed already would close a circle.
            next = parents[row].filter(|&parent| placed_by[parent] != Some(first));
            next.map_or(&mut roots, |parent| &mut children[parent]).push(row);
        }
    }
    let mut order = Vec::with_capacity(parents.len());
    let mut pending: Vec<_> = roots.into_iter().rev().map(|row| (row, 0)).collect();
    while let Some((row, depth)) = pending.pop() {
        order.push((row, depth));
        pending.extend(children[row].iter().rev().map(|&child| (child, depth + 1)));
    }
    order
}

#[cfg(test)]
mod tests {
    use super::arrange;

    #[test]
    fn a_family_and_each_branch_stand_where_the_most_urgent_member_did() {
        let parents = [Some(4), None, Some(3), None, Some(3)];
        assert_eq!(arrange(&parents), [(3, 0), (4, 1), (0, 2), (2, 1), (1, 0)]);
    }

    #[test]
    fn a_circle_is_cut_and_loses_no_row() {
        let parents = [Some(0), Some(2), Some(3), Some(2)];
        assert_eq!(arrange(&parents), [(0, 0), (3, 0), (2, 1), (1, 2)]);
    }

    #[test]
    fn a_chain_may_be_very_long() {
        let parents: Vec<_> = (1..200_000).map(Some).chain([None]).collect();
        assert_eq!(arrange(&parents).last(), Some(&(0, 199_999)));
    }
}
