//! Grids and network weights, which stay on the device and are sent again only when they change.

use std::sync::Arc;

use wgpu::BufferUsages;

use super::context::{self, Context};
use super::dense;
use super::shader::Shader;
use crate::error::{Result, require_within};
use crate::graph::{Layer, Symbols};

/// A grid's place in the buffer, and which of its contents are there.
#[derive(Clone, Copy, Default)]
struct Placed {
    first_byte: usize,
    bytes: usize,
    version: u64,
}

/// Bind group 1.
pub struct Resident {
    pub layout: wgpu::BindGroupLayout,
    pub bindings: wgpu::BindGroup,
    /// For each grid, the index of its first cell and its three sizes.
    pub headers: Vec<[u32; 4]>,
    cells: wgpu::Buffer,
    weights: wgpu::Buffer,
    grids: Vec<Placed>,
    layers: Vec<Option<Arc<Layer>>>,
}

const STORED: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_DST);

impl Resident {
    pub fn new(context: &Context, shader: &Shader) -> Self {
        let storage = wgpu::BufferBindingType::Storage { read_only: true };
        let kind = if shader.uniform_weights { wgpu::BufferBindingType::Uniform } else { storage };
        let layout = context::layout(&context.device, &[storage, kind], false);
        let cells = context.buffer(0, STORED);
        let weights = context.buffer(16 * shader.weight_vectors, STORED | BufferUsages::UNIFORM);
        Self {
            bindings: context.bind(&layout, &[(&cells, 0), (&weights, 0)]),
            headers: vec![[0; 4]; shader.grids.len()],
            grids: vec![Placed::default(); shader.grids.len()],
            layers: vec![None; shader.layers.len()],
            layout,
            cells,
            weights,
        }
    }

    /// Brings the device's copies up to date. After a failure, the next call sends everything.
    pub fn update(&mut self, context: &Context, shader: &Shader, symbols: &Symbols) -> Result<()> {
        if shader.grids.is_empty() && shader.layers.is_empty() {
            return Ok(());
        }
        let bytes = shader.grids.iter().map(|&grid| symbols.cells(grid).bytes().len()).sum();
        require_within(
            "the size of all grids on this GPU, in bytes",
            context.largest_binding(),
            bytes,
        )?;
        let sent = context.guarded(|| {
            self.send_grids(context, shader, symbols, bytes);
            self.send_layers(context, shader, symbols);
        });
        sent.inspect_err(|_| {
            self.grids.fill(Placed::default());
            self.layers.fill(None);
        })
    }

    fn send_grids(&mut self, context: &Context, shader: &Shader, symbols: &Symbols, bytes: usize) {
        let tables = || shader.grids.iter().map(|&grid| symbols.cells(grid));
        if tables().zip(&self.grids).any(|(table, placed)| table.bytes().len() != placed.bytes) {
            self.cells = context.buffer(bytes, STORED);
            self.bindings = context.bind(&self.layout, &[(&self.cells, 0), (&self.weights, 0)]);
            let mut first_byte = 0;
            for (table, placed) in tables().zip(&mut self.grids) {
                *placed = Placed { first_byte, bytes: table.bytes().len(), version: 0 };
                first_byte += placed.bytes;
            }
        }
        for ((table, placed), header) in tables().zip(&mut self.grids).zip(&mut self.headers) {
            for changed in table.changes_since(placed.version) {
                #[cfg(test)]
                super::tests::spy::count(super::tests::spy::Event::GridByte, changed.len());
                let offset = (placed.first_byte + changed.start) as u64;
                context.queue.write_buffer(&self.cells, offset, &table.bytes()[changed]);
            }
            placed.version = table.version();
            *header = [(placed.first_byte / if table.is_half() { 2 } else { 4 }) as u32, 1, 1, 1];
            header[1..].iter_mut().zip(table.size()).for_each(|(word, &side)| *word = side as u32);
        }
    }

    fn send_layers(&mut self, context: &Context, shader: &Shader, symbols: &Symbols) {
        for (&(symbol, first_vector), sent) in shader.layers.iter().zip(&mut self.layers) {
            let layer = symbols.layer(symbol);
            if !sent.as_ref().is_some_and(|sent| Arc::ptr_eq(sent, layer)) {
                let vectors = dense::weight_vectors(layer);
                let bytes = bytemuck::cast_slice(&vectors);
                context.queue.write_buffer(&self.weights, 16 * first_vector as u64, bytes);
                *sent = Some(layer.clone());
            }
        }
    }
}
