package account

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnApplicationIsReadOnceTheRepositoryHasPreparedIt(t *testing.T) {
	const prefix = "arn:aws:serverlessrepo:us-east-1:111122223333:applications/"
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Close()
	mux.HandleFunc("POST /applications/{id}/templates", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("id") == prefix+"private" {
			w.Header().Set("X-Amzn-Errortype", "ForbiddenException")
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"status": "PREPARING", "templateId": "t1"}`)
	})
	mux.HandleFunc("GET /applications/{id}/templates/t1", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status": "ACTIVE", "templateUrl": "%s/%s?Signature=canary"}`, server.URL, r.PathValue("id")[len(prefix):])
	})
	mux.HandleFunc("GET /hello", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL.RawQuery) })
	account := &Account{Config: aws.Config{
		Region: "us-east-1", BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}}
	read := func(name string) ([]byte, error) {
		return account.File(t.Context(), "https://serverlessrepo.invalid/"+prefix+name+"/1.0.0")
	}

	body, err := read("hello")
	require.NoError(t, err)
	assert.Equal(t, "Signature=canary", string(body), "the address is used as it was signed")

	_, err = read("private")
	assert.ErrorContains(t, err, "public or shared")

	_, err = read("gone")
	require.ErrorContains(t, err, "404")
	assert.NotContains(t, err.Error(), "canary")
}
