//go:build interop

package forge_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	descriptionFile = "node_modules/@octokit/openapi/generated/api.github.com.json"
	apiPrefix       = "/api/v3"
	repoPath        = "/repos/{owner}/{repo}"
)

type object = map[string]any

// generalErrors may come from any operation, though the description lists them only for some.
var generalErrors = []int{401, 403, 404, 410, 429, 500, 502, 503}

// description is the part of GitHub's API description that the mock serves.
type description struct {
	doc *openapi3.T
	// patterns holds an expression for each path, whose groups are the path's parameters.
	patterns map[string]*regexp.Regexp
}

var loadDescription = sync.OnceValues(func() (*description, error) {
	data, err := os.ReadFile(descriptionFile)
	if err != nil {
		return nil, fmt.Errorf("run `npm ci` in e2e/forge: %w", err)
	}
	var whole struct {
		OpenAPI    string
		Paths      map[string]json.RawMessage
		Components map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}

	paths, components := object{}, map[string]object{}
	reference := regexp.MustCompile(`"#/components/(\w+)/([^"]+)"`)
	var addReferenced func(json.RawMessage)
	addReferenced = func(text json.RawMessage) {
		for _, match := range reference.FindAllStringSubmatch(string(text), -1) {
			kind, name := match[1], match[2]
			if components[kind] == nil {
				components[kind] = object{}
			}
			if components[kind][name] == nil {
				components[kind][name] = whole.Components[kind][name]
				addReferenced(whole.Components[kind][name])
			}
		}
	}
	d := &description{patterns: map[string]*regexp.Regexp{}}
	parameter := regexp.MustCompile(`\{(\w+)\}`)
	for operation := range gitHubHandlers {
		_, path, _ := strings.Cut(operation, " ")
		paths[path] = whole.Paths[path]
		addReferenced(whole.Paths[path])
		// The description marks ref as x-multi-segment.
		d.patterns[path] = regexp.MustCompile("^" + apiPrefix + parameter.ReplaceAllString(strings.Replace(path, "{ref}", "(?P<ref>.+)", 1), "(?P<$1>[^/]+)") + "$")
	}
	if data, err = json.Marshal(object{"openapi": whole.OpenAPI, "paths": paths, "components": components}); err != nil {
		return nil, err
	}
	d.doc, err = openapi3.NewLoader().LoadFromData(data)
	return d, err
})

// checkRequest finds a request's operation and validates the request. It also rejects parameters and fields that the operation lacks.
func (d *description) checkRequest(request *http.Request) (*openapi3filter.RequestValidationInput, error) {
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: map[string]string{}, Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
	for path, pattern := range d.patterns {
		match, item := pattern.FindStringSubmatch(request.URL.Path), d.doc.Paths.Value(path)
		if match == nil || item.GetOperation(request.Method) == nil {
			continue
		}
		input.Route = &routers.Route{Spec: d.doc, Path: path, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)}
		for i, name := range pattern.SubexpNames()[1:] {
			input.PathParams[name] = match[i+1]
		}
	}
	if input.Route == nil {
		return nil, fmt.Errorf("no operation matches %s %s", request.Method, request.URL.Path)
	}
	operation := input.Route.Operation
	for name := range request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return nil, fmt.Errorf("unknown parameter %q", name)
		}
	}
	if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil || operation.RequestBody == nil {
		return input, err
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	return input, checkBody(jsonSchema(operation.RequestBody.Value.Content), body)
}

// checkReply validates a reply to a valid request. It also rejects statuses and fields that the operation lacks.
func (d *description) checkReply(request *openapi3filter.RequestValidationInput, status int, header http.Header, body []byte) error {
	if isListed := request.Route.Operation.Responses.Status(status) != nil; isListed || !slices.Contains(generalErrors, status) {
		err := openapi3filter.ValidateResponse(request.Request.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: request, Status: status, Header: header, Body: io.NopCloser(bytes.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
		if err != nil {
			return err
		}
	}
	return checkBody(d.replySchema(request.Route, status), body)
}

// replySchema returns nil for a reply that has no body.
func (d *description) replySchema(route *routers.Route, status int) *openapi3.Schema {
	if response := route.Operation.Responses.Status(status); response != nil {
		return jsonSchema(response.Value.Content)
	}
	return d.doc.Components.Schemas["basic-error"].Value
}

func jsonSchema(content openapi3.Content) *openapi3.Schema {
	if media := content.Get("application/json"); media != nil {
		return media.Schema.Value
	}
	return nil
}

func checkBody(schema *openapi3.Schema, body []byte) error {
	if schema == nil {
		return nil
	}
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	if err := schema.VisitJSON(value); err != nil {
		return err
	}
	return checkFieldNames(schema, value)
}

// checkFieldNames finds misspelt fields, which the schemas themselves allow.
func checkFieldNames(schema *openapi3.Schema, value any) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := checkFieldNames(schema.Items.Value, item); err != nil {
				return err
			}
		}
	case object:
		for name, field := range value {
			if property := schema.Properties[name]; property != nil {
				if err := checkFieldNames(property.Value, field); err != nil {
					return err
				}
			} else if len(schema.Properties) > 0 {
				return fmt.Errorf("unknown field %q", name)
			}
		}
	}
	return nil
}

// withRequired adds a blank for each required field that value lacks, so that the mock spells out only those that matter.
func withRequired(schema *openapi3.Schema, value any) any {
	switch value := value.(type) {
	case []object:
		items := []any{}
		for _, item := range value {
			items = append(items, withRequired(schema.Items.Value, item))
		}
		return items
	case object:
		filled := object{}
		for name, field := range value {
			if filled[name] = field; schema.Properties[name] != nil {
				filled[name] = withRequired(schema.Properties[name].Value, field)
			}
		}
		for _, name := range schema.Required {
			if _, isSet := filled[name]; !isSet {
				filled[name] = blank(schema.Properties[name].Value)
			}
		}
		return filled
	}
	return value
}

func blank(schema *openapi3.Schema) any {
	switch {
	case schema.Nullable:
		return nil
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case len(schema.OneOf) > 0:
		return blank(schema.OneOf[0].Value)
	case schema.Format == "date-time":
		return "2026-01-01T00:00:00Z"
	case schema.Type.Is("string"):
		return ""
	case schema.Type.Is("boolean"):
		return false
	case schema.Type.Is("array"):
		return []any{}
	case schema.Type.Is("object"):
		return withRequired(schema, object{})
	}
	return 0
}

func apiRequest(t *testing.T, method, path, body string) *http.Request {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, apiPrefix+"/repos/o/r"+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	return request
}

func TestTheValidatorRejectsWrongRequests(t *testing.T) {
	t.Parallel()
	d, err := loadDescription()
	require.NoError(t, err)
	_, err = d.checkRequest(apiRequest(t, "POST", "/pulls", `{"head": "a", "base": "b"}`))
	require.NoError(t, err)

	for _, test := range []struct{ method, path, body, want string }{
		{"GET", "/pull", "", "no operation"},
		{"DELETE", "/pulls", "", "no operation"},
		{"GET", "/pulls/first", "", "pull_number"},
		{"GET", "/pulls?state=merged", "", "state"},
		{"GET", "/pulls?limit=5", "", `unknown parameter "limit"`},
		{"POST", "/pulls", `{"head": "a"}`, "base"},
		{"POST", "/pulls", `{"head": "a", "base": "b", "title": 1}`, "title"},
		{"PATCH", "/pulls/1", `{"description": "a"}`, `unknown field "description"`},
	} {
		_, err := d.checkRequest(apiRequest(t, test.method, test.path, test.body))
		assert.ErrorContains(t, err, test.want, "%+v", test)
	}
}

func TestTheValidatorRejectsWrongReplies(t *testing.T) {
	t.Parallel()
	d, err := loadDescription()
	require.NoError(t, err)
	request, err := d.checkRequest(apiRequest(t, "GET", "/pulls/1", ""))
	require.NoError(t, err)
	check := func(status int, reply any) error {
		body, err := json.Marshal(reply)
		require.NoError(t, err)
		return d.checkReply(request, status, http.Header{"Content-Type": {"application/json"}}, body)
	}
	pull := func(fields object) any { return withRequired(d.replySchema(request.Route, 200), fields) }

	require.NoError(t, check(200, pull(object{"state": "closed"})))
	assert.ErrorContains(t, check(200, pull(object{"state": "merged"})), "allowed values")
	assert.ErrorContains(t, check(200, pull(object{"head": object{"commit": "a"}})), `unknown field "commit"`)
	assert.ErrorContains(t, check(200, object{"number": 1}), "is missing")
	assert.ErrorContains(t, check(201, pull(object{})), "status is not supported")
	require.NoError(t, check(401, object{"message": "Bad credentials"}))
	assert.ErrorContains(t, check(401, object{"message": 1}), "must be a string")
}
