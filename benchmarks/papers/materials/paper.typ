#set page(margin: 2.2cm, numbering: "1")
#set text(size: 10.5pt)
#set heading(numbering: "1.1")
= An invented oxide film
== Growth
Films were grown at 650 °C in 0.15 mbar of oxygen, with pulses of 1.8 J/cm#super[2] at 248 nm, on a
substrate whose lattice constant is 3.905 Å. Diffraction used a wavelength of 1.5406 Å and steps of 0.02°.
== Calculations
We used VASP 6.3 with a cutoff of 520 eV, $U = 4.2$ eV and a smearing of 0.05 eV. Forces were
converged to 0.01 eV/Å, and energies to $10^(-6)$ eV.
= Results
The lattice constant of the film is 3.9412(7) Å, a strain of 0.93%. Its thickness is
$42.6 plus.minus 1.3$ nm and its roughness 0.38 nm. The band gap is 2.74 eV, against 2.67 eV in the
bulk and 3.2 eV in the substrate. The resistivity at 300 K is $4.7 times 10^(-3)$ Ω cm, with an activation
energy of 86 meV. The calculated total energy is −109.0892 Ha, and the moment is 3.71 per site.
Thicker films (61.5 and 118 nm) crack, as others found at a strain of 1.1%.
