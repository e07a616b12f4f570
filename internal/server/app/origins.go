package app

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rs/cors"
)

// normalizeOrigins converts origins to the form in which browsers send them.
func normalizeOrigins(given []string) ([]string, error) {
	origins := make([]string, len(given))
	for i, origin := range given {
		u, err := url.Parse(strings.ToLower(strings.TrimSpace(origin)))
		switch {
		case strings.Contains(origin, "*"):
			return nil, fmt.Errorf("the allowed origin %q has a wildcard, and its pages could act as whoever is signed in; name each origin", origin)
		case err != nil || !isWebURL(u.String()) || u.User != nil || strings.Trim(u.Path, "/") != "":
			return nil, fmt.Errorf("the allowed origin %q is not an origin; write it with no path, as https://app.example.com", origin)
		}
		usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		origins[i] = u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPort)
	}
	return origins, nil
}

// withCORS lets the pages of other origins call the server and read its responses.
func withCORS(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next // the library would treat an empty list as every origin
	}
	return cors.New(cors.Options{
		AllowedOrigins:   origins,
		AllowCredentials: true,
		AllowedMethods:   []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut},
		AllowedHeaders:   []string{"*"},
		ExposedHeaders:   []string{"X-Request-Id", "Retry-After", "Content-Disposition"},
		MaxAge:           int(time.Hour / time.Second),
	}).Handler(next)
}
