- id: pants-flashinfer
  name: Pinned versions agree with the lock
  description: Checks every statement of the FlashInfer version against the lockfile. It needs no Pants.
  entry: pants-flashinfer check --staged
  language: python
  pass_filenames: false
  always_run: true
