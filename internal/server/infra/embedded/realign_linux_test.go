package embedded

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// patchedLibrary returns a file with the loadable segments of libz.so.1 in Zonky's 17.5.0 for arm64. The last one is
// patchelf's, and shares a 16 KiB page with the one before.
func patchedLibrary(t *testing.T) []byte {
	t.Helper()
	const load, code, data = uint32(elf.PT_LOAD), uint32(elf.PF_R | elf.PF_X), uint32(elf.PF_R | elf.PF_W)
	segments := []elf.Prog64{
		{Type: load, Flags: code, Filesz: 0x1b0a4, Memsz: 0x1b0a4, Align: 0x10000},
		{Type: load, Flags: data, Off: 0x1bc50, Vaddr: 0x2bc50, Filesz: 0x450, Memsz: 0x458, Align: 0x10000},
		{Type: load, Flags: data, Off: 0x1d000, Vaddr: 0x2d000, Filesz: 0x940, Memsz: 0x940, Align: 0x1000},
	}
	header := elf.Header64{
		Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_AARCH64), Version: 1, Phoff: 0x1d000, Phentsize: 56, Phnum: 3,
	}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	file := make([]byte, 0x1d940)
	for i := range file {
		file[i] = byte(i%251 + 1)
	}
	_, err := binary.Encode(file, binary.LittleEndian, header)
	require.NoError(t, err)
	_, err = binary.Encode(file[header.Phoff:], binary.LittleEndian, segments)
	require.NoError(t, err)
	return file
}

// loadedSegments maps a file in whole pages, as the dynamic loader does, and returns the memory of each segment.
func loadedSegments(file []byte, pageSize uint64) (segments [][]byte, err error) {
	parsed, err := elf.NewFile(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	memory := make([]byte, 1<<20)
	pageEnd := func(address uint64) uint64 { return (address + pageSize - 1) / pageSize * pageSize }
	for _, s := range parsed.Progs {
		if (s.Vaddr-s.Off)%pageSize != 0 || s.Align%pageSize != 0 {
			return nil, fmt.Errorf("the segment at %#x is not page-aligned", s.Vaddr)
		}
		pages := memory[s.Vaddr-s.Vaddr%pageSize : pageEnd(s.Vaddr+s.Filesz)]
		clear(pages)
		copy(pages, file[s.Off-s.Off%pageSize:])
		if s.Memsz > s.Filesz {
			clear(memory[s.Vaddr+s.Filesz : pageEnd(s.Vaddr+s.Memsz)])
		}
		segments = append(segments, memory[s.Vaddr:s.Vaddr+s.Memsz])
	}
	return segments, nil
}

func TestDownloadedLibrariesLoadWithLargePages(t *testing.T) {
	library := patchedLibrary(t)
	want, err := loadedSegments(library, smallPageSize)
	require.NoError(t, err)
	opts, _ := onlyMirror(t, "17.1.0", jarOf(t, entry{name: "lib/libz.so.1", content: string(library)}, entry{name: "lib/libz.a", content: "!<arch>"}))
	downloaded := func(pageSize uint64) []byte {
		opts.release.realignTo = pageSize
		bin, err := opts.release.fetch(t.Context(), opts.withDefaults())
		require.NoError(t, err)
		content, err := os.ReadFile(filepath.Join(string(bin), "../lib/libz.so.1"))
		require.NoError(t, err)
		return content
	}
	// This also leaves in the cache what an earlier version of Errand left there.
	require.Equal(t, library, downloaded(0))

	for _, pageSize := range []uint64{16 << 10, 64 << 10} {
		_, err := loadedSegments(library, pageSize)
		require.ErrorContains(t, err, "not page-aligned")
		got, err := loadedSegments(downloaded(pageSize), pageSize)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestRealignedProgramStillRuns(t *testing.T) {
	shell, err := os.ReadFile("/bin/sh")
	require.NoError(t, err)
	realigned, err := realign(shell, 1<<22)
	require.NoError(t, err)
	require.Greater(t, len(realigned), len(shell))
	program := filepath.Join(t.TempDir(), "sh")
	require.NoError(t, os.WriteFile(program, realigned, 0o600))
	require.NoError(t, os.Chmod(program, 0o700))

	output, err := exec.CommandContext(t.Context(), program, "-c", "echo $((6 * 7))").Output()
	require.NoError(t, err)
	require.Equal(t, "42\n", string(output))
}
