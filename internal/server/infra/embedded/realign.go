package embedded

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// smallPageSize is the only size of memory page with which the libraries of the pinned arm64 Linux build load as published.
const smallPageSize = 4096

// realignLibraries makes the shared libraries under dir loadable on a system with pages of pageSize bytes.
//
// Zonky's builds before 17.8 were edited with patchelf 0.9, which appends a segment aligned to 4 KiB to each library. With
// larger pages the loader refuses it: "ELF load command address/offset not page-aligned". A later pin makes this file unnecessary.
func realignLibraries(dir string, pageSize uint64) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := root.ReadFile(path)
		if err != nil || !bytes.HasPrefix(content, []byte(elf.ELFMAG)) {
			return err
		}
		if content, err = realign(content, pageSize); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return root.WriteFile(path, content, 0o600) // The file exists, and keeps its mode.
	})
}

// realign returns a 64-bit little-endian ELF file whose writable segments can be mapped with pages of pageSize bytes.
//
// It appends a copy of those segments, laid out as they are in memory, and points their program headers at the copy. No
// address changes. Segments that share a page then map the same bytes, so the later one does not overwrite the earlier.
func realign(file []byte, pageSize uint64) ([]byte, error) {
	var header elf.Header64
	if _, err := binary.Decode(file, binary.LittleEndian, &header); err != nil {
		return nil, err
	}
	segments := make([]elf.Prog64, header.Phnum)
	if _, err := binary.Decode(file[header.Phoff:], binary.LittleEndian, segments); err != nil {
		return nil, err
	}
	var writable []*elf.Prog64 // in the order of their addresses, as ELF requires
	for i, s := range segments {
		if elf.ProgType(s.Type) == elf.PT_LOAD && elf.ProgFlag(s.Flags)&elf.PF_W != 0 {
			writable = append(writable, &segments[i])
		}
	}
	if !slices.ContainsFunc(writable, func(s *elf.Prog64) bool { return s.Align < pageSize }) {
		return file, nil
	}

	first, last := writable[0], writable[len(writable)-1]
	firstPage := first.Vaddr / pageSize * pageSize
	copyOffset := (uint64(len(file)) + pageSize - 1) / pageSize * pageSize
	aligned := make([]byte, copyOffset+last.Vaddr+last.Memsz-firstPage)
	copy(aligned, file)
	for _, s := range writable {
		offset := copyOffset + s.Vaddr - firstPage
		copy(aligned[offset:], file[s.Off:s.Off+s.Filesz])
		// The copy includes the zero-filled end. Otherwise the loader would clear the rest of a page that may be shared.
		s.Off, s.Filesz, s.Align = offset, s.Memsz, pageSize
	}
	_, err := binary.Encode(aligned[header.Phoff:], binary.LittleEndian, segments)
	return aligned, err
}
