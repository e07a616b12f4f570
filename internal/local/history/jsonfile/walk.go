package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// The ways in which a walk over a file ends early.
var (
	errCut     = errors.New("it is cut short")
	errCorrupt = errors.New("its end is corrupt")
	errStopped = errors.New("the caller stopped iterating")
)

// finalError converts the error that ended a walk into the error that the caller sees, if any.
func (s *scanner) finalError(err error) error {
	switch {
	case errors.Is(err, errStopped):
		return nil
	case s.err != nil:
		return fmt.Errorf("cannot be read: %w", s.err)
	case errors.Is(err, ErrShape):
		return err
	case err != nil:
		return fmt.Errorf("%w: %w (whole entries: %d)", ErrDamaged, err, s.whole)
	case s.skipped > 0:
		return fmt.Errorf("%w: not every entry can be read (whole entries: %d, left out: %d)",
			ErrDamaged, s.whole, s.skipped)
	}
	return nil
}

// emit hands the value just read to the caller, or counts it as skipped.
func (s *scanner) emit() error {
	if len(s.out) > maxEntry || !json.Valid(s.out) {
		s.skipped++
		return nil
	}
	s.whole++
	if !s.yield(bytes.Clone(s.out)) {
		return errStopped
	}
	return nil
}

// expect consumes the next token, which must be want.
func (s *scanner) expect(want byte, otherwise error) error {
	switch c, ok := s.token(); {
	case !ok:
		return errCut
	case c != want:
		return otherwise
	}
	s.skip(1)
	return nil
}

// members calls read before each member of the array or object that opens next, and consumes its end.
func (s *scanner) members(opener, closer byte, read func() error) error {
	if err := s.expect(opener, ErrShape); err != nil {
		return err
	}
	for s.expect(closer, errCorrupt) != nil {
		if err := read(); err != nil {
			return err
		}
		if c, _ := s.token(); c != closer {
			if err := s.expect(',', errCorrupt); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) array() error {
	return s.members('[', ']', func() error {
		if err := s.value(); err != nil {
			return err
		}
		return s.emit()
	})
}

func (s *scanner) wholeArray() error {
	if err := s.array(); err != nil {
		return err
	}
	return s.end()
}

func (s *scanner) field(key string) error {
	found := false
	err := s.members('{', '}', func() error {
		if err := s.value(); err != nil {
			return err
		}
		var name string
		if json.Unmarshal(s.out, &name) != nil {
			return errCorrupt
		}
		if err := s.expect(':', errCorrupt); err != nil {
			return err
		}
		if name != key || found {
			return s.value()
		}
		found = true
		return s.array()
	})
	switch {
	case err != nil:
		return err
	case !found:
		return ErrShape
	}
	return s.end()
}

func (s *scanner) end() error {
	if _, more := s.token(); more {
		return errCorrupt
	}
	return nil
}

func (s *scanner) lines() error {
	s.byLine = true
	for {
		c, ok := s.token()
		if !ok {
			return nil
		}
		if c != '{' {
			s.skipped++
			s.skipLine()
			continue
		}
		switch err := s.value(); {
		case errors.Is(err, errCorrupt):
			s.skipped++
		case err != nil:
			return err
		default:
			if err := s.emit(); err != nil {
				return err
			}
		}
	}
}
