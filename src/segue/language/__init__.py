"""What differs between languages: words, stems, telling them apart, and segue's own phrases."""
