//! One chain's prediction, and writing several.

use std::io::Write;
use std::path::PathBuf;

use ndarray::aview2;
use numpy::{PyArray1, PyArray2};
use psrsm::{Chain, Format, Gate, Picture, Prediction, Writer, kind};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::call::error;

/// What a model says of one chain.
#[pyclass(frozen, name = "Prediction", module = "psrsm")]
pub struct Predicted(pub Chain, pub Prediction);

#[pymethods]
impl Predicted {
    /// From what `to_json` gave.
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let all = protein::prediction::read_json(format!("{{\"chains\":[{json}]}}").as_bytes());
        let (chain, prediction) = all
            .map_err(error)?
            .pop()
            .ok_or_else(|| error("it is empty"))?;
        Ok(Self(chain, prediction))
    }

    fn __reduce__<'py>(own: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        Ok((own.get_type(), (own.get().to_json()?,)))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        let (id, more) = (self.0.id(), if self.0.len() > 40 { "..." } else { "" });
        format!("<Prediction of {id}: {:.40}{more}>", self.ss())
    }

    /// A notebook shows this.
    fn _repr_svg_(own: Py<Self>, py: Python) -> PyResult<String> {
        render(py, vec![own], (Some("svg".into()), None, None))
    }

    /// A pandas frame with a row for each residue.
    fn to_frame<'py>(own: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        own.py()
            .import("psrsm._results")?
            .call_method1("residue_frame", ([own],))
    }

    #[getter]
    fn id(&self) -> &str {
        self.0.id()
    }

    #[getter]
    fn description(&self) -> &str {
        self.0.description()
    }

    #[getter]
    fn seq(&self) -> &str {
        self.0.seq()
    }

    #[getter]
    fn ss(&self) -> String {
        self.1.letters()
    }

    #[getter]
    fn ss8(&self) -> Option<&str> {
        self.1.ss8()
    }

    #[getter]
    fn structural_class(&self) -> Option<&str> {
        self.1.class().map(|class| class.name())
    }

    #[getter]
    fn confidence<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u8>> {
        PyArray1::from_iter(py, self.1.confidences())
    }

    #[getter]
    fn probabilities<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<f32>> {
        PyArray2::from_array(py, &aview2(self.1.probabilities()))
    }

    #[getter]
    fn p_disorder<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray1<f32>>> {
        self.1.disorder().map(|all| PyArray1::from_slice(py, all))
    }

    /// Each one's first and last residue, its letter, and its mean confidence.
    #[getter]
    fn segments(&self) -> Vec<(usize, usize, char, f64)> {
        let segments = self.1.segments().into_iter();
        (segments.map(|own| (own.start, own.end, own.kind.letter(), own.confidence))).collect()
    }

    /// The prediction as `psrsm predict --format json` has it.
    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.1.record(&self.0)).map_err(error)
    }
}

/// A format's name, the residues in a row, and their range, each as the command takes it.
type Style = (Option<String>, Option<String>, Option<String>);

fn fill<W: Write>(
    out: W,
    all: &[Py<Predicted>],
    format: Format,
    (_, columns, residues): Style,
) -> PyResult<W> {
    let columns = columns.map(|own| own.parse()).transpose().map_err(error)?;
    let residues = residues.map(|own| own.parse()).transpose().map_err(error)?;
    let mut writer = Writer::with_picture(out, format, Picture::new(columns, residues));
    let written = all
        .iter()
        .try_for_each(|own| writer.write(&own.get().0, &own.get().1));
    written.and_then(|()| writer.finish()).map_err(error)
}

#[pyfunction]
pub fn render(py: Python, all: Vec<Py<Predicted>>, style: Style) -> PyResult<String> {
    let format = style
        .0
        .as_deref()
        .unwrap_or("horiz")
        .parse()
        .map_err(error)?;
    String::from_utf8(py.detach(|| fill(Vec::new(), &all, format, style))?).map_err(error)
}

#[pyfunction]
pub fn write(py: Python, all: Vec<Py<Predicted>>, path: PathBuf, style: Style) -> PyResult<()> {
    let format = match &style.0 {
        Some(name) => name.parse().map_err(error)?,
        None => Format::of_path(&path).map_err(error)?,
    };
    let file = (Gate::default().allow(&path, &kind::PREDICTIONS)).and_then(|own| own.create());
    py.detach(|| {
        fill(file.map_err(error)?, &all, format, style)?
            .commit()
            .map_err(error)
    })
}
