/* The file that marks a project. brigd reads it, and the shim keeps the guest from writing it. */
#pragma once

#define PROJECT_FILE ".brig.yaml"
