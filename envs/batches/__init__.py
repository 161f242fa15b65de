"""Many tables at once: `Batch` and `Views`, who sits at them, and the device that holds them."""
