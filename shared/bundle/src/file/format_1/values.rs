//! The values that several sections store.

use super::shapes;
use crate::column::Column;
use crate::file::shape::Shape;
use crate::{Bucket, Histogram, Unit};

impl<'a> Shape<'a> for shapes::Unit<'a> {
    type Model = Unit;

    fn from_model(model: &'a Unit) -> Self {
        let Unit { ref name, decimals } = *model;
        Self { name, decimals }
    }

    fn into_model(self) -> Unit {
        let Self { name, decimals } = self;
        Unit { name: name.to_owned(), decimals }
    }
}

impl<'a> Shape<'a> for shapes::Histogram<'a> {
    type Model = Histogram;

    fn from_model(model: &'a Histogram) -> Self {
        let Histogram { sum, min, max, ref buckets } = *model;
        Self { sum, min, max, buckets: Shape::from_model(buckets) }
    }

    fn into_model(self) -> Histogram {
        let Self { sum, min, max, buckets } = self;
        Histogram { sum, min, max, buckets: buckets.into_model() }
    }
}

impl Shape<'_> for shapes::Bucket {
    type Model = Bucket;

    fn from_model(model: &Bucket) -> Self {
        let Bucket { low, high, count } = *model;
        Self { low, high, count }
    }

    fn into_model(self) -> Bucket {
        let Self { low, high, count } = self;
        Bucket { low, high, count }
    }
}

impl<'a, const DELTA: bool> Shape<'a> for shapes::Column<'a, DELTA> {
    type Model = Column<DELTA>;

    fn from_model(model: &'a Column<DELTA>) -> Self {
        let Column { ref bytes, last } = *model;
        Self { bytes, last }
    }

    fn into_model(self) -> Column<DELTA> {
        let Self { bytes, last } = self;
        Column { bytes: bytes.to_vec(), last }
    }
}
