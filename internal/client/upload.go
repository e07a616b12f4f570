package client

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"os"
	"strconv"

	"github.com/Khan/genqlient/graphql"
)

// Upload is a local file to send with a mutation. It is streamed, and read again for each retry.
type Upload struct {
	Name string // the name that the server is given
	Path string
}

// MarshalJSON writes the null that stands for a file in a multipart request's variables.
func (Upload) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// placedUpload is an upload and its path in the operation, such as variables.input.file.
type placedUpload struct {
	Upload
	variable string
}

func uploadsOf(req *graphql.Request) []placedUpload {
	var uploads []placedUpload
	switch v := req.Variables.(type) {
	case *__AddDeliverableInput:
		uploads = append(uploads, placedUpload{v.Input.File, "variables.input.file"})
	case *__SendMessageInput:
		for i, file := range v.Input.Attachments {
			uploads = append(uploads, placedUpload{file, fmt.Sprintf("variables.input.attachments.%d", i)})
		}
	case *__ImportDiffInput:
		if v.Input.Patch != nil {
			uploads = append(uploads, placedUpload{*v.Input.Patch, "variables.input.patch"})
		}
	case *__ReportCheckpointInput:
		for i, diff := range v.Input.Diffs {
			if diff.Patch != nil {
				uploads = append(uploads, placedUpload{*diff.Patch, fmt.Sprintf("variables.input.diffs.%d.patch", i)})
			}
		}
	}
	return uploads
}

// form is the body of a GraphQL multipart request. Closing it ends the goroutine that writes it.
type form struct {
	io.ReadCloser
	contentType string
}

func streamForm(operation []byte, uploads []placedUpload) form {
	r, w := io.Pipe()
	parts := multipart.NewWriter(w)
	go func() { w.CloseWithError(writeForm(parts, operation, uploads)) }()
	return form{r, parts.FormDataContentType()}
}

// writeForm writes the parts in the order that lets the server stream them: operations, map, files.
func writeForm(parts *multipart.Writer, operation []byte, uploads []placedUpload) error {
	places := map[string][]string{}
	for i, u := range uploads {
		places[strconv.Itoa(i)] = []string{u.variable}
	}
	placesJSON, err := json.Marshal(places)
	if err != nil {
		return err
	}
	if err := parts.WriteField("operations", string(operation)); err != nil {
		return err
	}
	if err := parts.WriteField("map", string(placesJSON)); err != nil {
		return err
	}
	for i, u := range uploads {
		part, err := parts.CreateFormFile(strconv.Itoa(i), u.Name)
		if err != nil {
			return err
		}
		if err := copyFile(part, u.Path); err != nil {
			return &fileError{err}
		}
	}
	return parts.Close()
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(w, f)
	return err
}
