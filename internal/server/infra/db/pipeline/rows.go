package pipeline

import (
	"bytes"
	"cmp"
	"database/sql/driver"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// prepared is a statement that PostgreSQL knows, and how to read its columns.
type prepared struct {
	*pgconn.StatementDescription
	names    []string
	formats  []int16
	decoders []decoder
}

type decoder func(src []byte) (driver.Value, error)

// describe gives each column the Go type that pgx's own driver does.
func describe(description *pgconn.StatementDescription, types *pgtype.Map) *prepared {
	p := &prepared{StatementDescription: description}
	for _, field := range description.Fields {
		var decode decoder
		format := int16(pgtype.BinaryFormatCode)
		switch oid := field.DataTypeOID; oid {
		case pgtype.BoolOID:
			decode = binary[pgtype.Bool](types, oid)
		case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
			decode = binary[pgtype.Int8](types, oid)
		case pgtype.Float4OID, pgtype.Float8OID:
			decode = binary[pgtype.Float8](types, oid)
		case pgtype.TimestamptzOID:
			decode = binary[pgtype.Timestamptz](types, oid)
		case pgtype.ByteaOID, pgtype.JSONOID:
			decode = func(src []byte) (driver.Value, error) { return bytes.Clone(src), nil }
		default:
			format, decode = pgtype.TextFormatCode, func(src []byte) (driver.Value, error) { return string(src), nil }
		}
		p.names, p.formats, p.decoders = append(p.names, field.Name), append(p.formats, format), append(p.decoders, decode)
	}
	return p
}

func binary[T driver.Valuer](types *pgtype.Map, oid uint32) decoder {
	value := new(T)
	plan := types.PlanScan(oid, pgtype.BinaryFormatCode, value)
	return func(src []byte) (driver.Value, error) {
		if err := plan.Scan(src, value); err != nil {
			return nil, err
		}
		return (*value).Value()
	}
}

// rows reads the last result of a round trip.
type rows struct {
	of      *prepared
	results *pgconn.MultiResultReader
	// waiting is whether a row has been read and not yet returned.
	waiting bool
	tag     pgconn.CommandTag
}

// openRows reads ahead, so that a statement's error is not left to its first row.
func openRows(of *prepared, results *pgconn.MultiResultReader) (*rows, error) {
	r := &rows{of: of, results: results, waiting: results.ResultReader().NextRow()}
	if !r.waiting {
		if err := r.Close(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *rows) Columns() []string { return r.of.names }

func (r *rows) Next(values []driver.Value) (err error) {
	if !r.waiting && (r.results == nil || !r.results.ResultReader().NextRow()) {
		return cmp.Or(r.Close(), io.EOF)
	}
	r.waiting = false
	for i, src := range r.results.ResultReader().Values() {
		if values[i] = nil; src != nil {
			if values[i], err = r.of.decoders[i](src); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rows) Close() (err error) {
	if results := r.results; results != nil {
		r.results, r.waiting = nil, false // the connection reuses it
		r.tag, err = results.ResultReader().Close()
		err = cmp.Or(results.Close(), err)
	}
	return err
}
