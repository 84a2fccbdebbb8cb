package account

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	repository "github.com/aws/aws-sdk-go-v2/service/serverlessapplicationrepository"
	"github.com/aws/aws-sdk-go-v2/service/serverlessapplicationrepository/types"
)

// The repository copies an application's code for the account, which usually takes a few seconds.
const applicationPoll, applicationPatience = 500 * time.Millisecond, 90 * time.Second

// application reads the template of an application in the Serverless Application Repository.
func (a *Account) application(ctx context.Context, id, version string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, applicationPatience)
	defer cancel()
	client := repository.NewFromConfig(a.Config)
	made, err := client.CreateCloudFormationTemplate(ctx, &repository.CreateCloudFormationTemplateInput{ApplicationId: &id, SemanticVersion: &version})
	if err != nil {
		return nil, failure("ask the Serverless Application Repository, where this version must be public or shared with the account", err)
	}
	status, address := made.Status, made.TemplateUrl
	for status == types.StatusPreparing {
		select {
		case <-ctx.Done():
			return nil, errors.New("the Serverless Application Repository is still preparing the application. Try again")
		case <-time.After(applicationPoll):
		}
		got, err := client.GetCloudFormationTemplate(ctx, &repository.GetCloudFormationTemplateInput{ApplicationId: &id, TemplateId: made.TemplateId})
		if err != nil {
			return nil, failure("ask the Serverless Application Repository", err)
		}
		status, address = got.Status, got.TemplateUrl
	}
	if status != types.StatusActive {
		return nil, fmt.Errorf("the Serverless Application Repository says that the template is %s. Try again", status)
	}
	return download(ctx, client.Options().HTTPClient, aws.ToString(address))
}

// download reads an address that AWS has signed. No error holds the address, since it grants access.
func download(ctx context.Context, client aws.HTTPClient, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the Serverless Application Repository gave no address for the template. Try again")
	}
	response, err := client.Do(request)
	if withAddress, is := errors.AsType[*url.Error](err); is {
		err = withAddress.Err
	}
	if err != nil {
		return nil, failure("download the application's template", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("download the application's template: S3 answered %s. Try again", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, MaxFileBytes+1))
}
