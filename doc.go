// Package ctimill turns threat reports into what a defender can act on.
package ctimill
