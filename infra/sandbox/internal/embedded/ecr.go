package embedded

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"updraft/infra/sandbox/internal/wire"
)

// repository keeps a repository's policy and tags, which kumo lacks.
func (a *Account) repository(c *wire.Call) *wire.Response {
	in := decode(c.Body)
	_, tagged, _ := strings.Cut(in.text("resourceArn"), ":repository/")
	name := cmp.Or(in.text("repositoryName"), tagged)
	repository, tagging := "repository "+name, tagged != ""
	if !tagging && !strings.HasSuffix(c.Operation, "RepositoryPolicy") {
		r := a.forward(c)
		if r.OK() && c.Operation == "CreateRepository" {
			delete(a.kept, repository)
			a.repositoryTags(repository, in)
		}
		return r
	}
	const listImages = "AmazonEC2ContainerRegistry_V20150921.ListImages"
	if r := a.forward(wire.NewJSON(c.Request.Context(), "ecr", listImages, object{"repositoryName": encode(name)})); !r.OK() {
		return r
	}
	if tagging {
		return wire.JSON(object{"tags": encode(a.repositoryTags(repository, in))})
	}
	return a.repositoryPolicy(c, repository, in)
}

// repositoryTags makes a request's changes to the tags, and returns them all.
func (a *Account) repositoryTags(repository string, in object) []object {
	for _, tag := range list(in["tags"]) {
		a.keep(repository, "tag "+tag.text("Key"), tag.text("Value"))
	}
	var removed []string
	_ = json.Unmarshal(in["tagKeys"], &removed) // what is no list counts as empty
	for _, key := range removed {
		delete(a.kept[repository], "tag "+key)
	}
	tags := []object{}
	for _, key := range a.keptNames(repository, "tag ") {
		tags = append(tags, object{"Key": encode(key), "Value": encode(a.kept[repository]["tag "+key])})
	}
	return tags
}

func (a *Account) repositoryPolicy(c *wire.Call, repository string, in object) *wire.Response {
	if c.Operation == "SetRepositoryPolicy" {
		a.keep(repository, "policy", in.text("policyText"))
	}
	policy := a.kept[repository]["policy"]
	if policy == "" {
		return c.Fail(http.StatusBadRequest, "RepositoryPolicyNotFoundException", "The repository has no policy")
	}
	if c.Operation == "DeleteRepositoryPolicy" {
		delete(a.kept[repository], "policy")
	}
	return wire.JSON(object{"repositoryName": in["repositoryName"], "policyText": encode(policy)})
}
